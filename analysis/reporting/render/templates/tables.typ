// Tables of results. One too wide for the page is split by columns, and each piece repeats the first column.

#import "links.typ": anchor
#import "style.typ": breakable, caption, text-width

#let padding = 4pt
#let widest-word = 1.35in // a longer word is broken
#let narrowest-prose = 1.9in
#let tightest-prose = 1.5in
#let most-rows-kept-together = 14

#let widest(texts, weight: "regular") = {
  let longest = texts.dedup().sorted(key: words => -words.len()).slice(0, calc.min(texts.dedup().len(), 12))
  calc.max(0pt, ..longest.map(words => measure(text(weight: weight, words)).width)) + 0.5pt
}

// The least width in which a column reads well, and the width in which nothing in it wraps.
// In a tight table, short phrases wrap too.
#let widths(head, cells, numeric, is-tight) = {
  let whole = widest(cells)
  let least = if numeric { whole } else if cells.any(cell => cell.len() > 45) {
    calc.min(whole, if is-tight { tightest-prose } else { narrowest-prose })
  } else {
    calc.min(if is-tight { widest(cells.join(" ", default: "").split(" ")) } else { whole }, widest-word)
  }
  let head-whole = widest((head,), weight: "bold")
  let head-least = calc.min(calc.max(widest(head.split(" "), weight: "bold"), head-whole / 3), widest-word)
  (
    least: calc.max(least, head-least) + 2 * padding,
    whole: calc.min(calc.max(whole, head-whole) + 2 * padding, text-width),
  )
}

// Each piece of a wide table repeats what tells the lines apart: the first column, and the second if need be.
#let pieces(sizes, body) = {
  let repeats = range(1, body.len()).any(line => body.at(line).first() == body.at(line - 1).first())
  let has-room = sizes.len() > 2 and sizes.at(0).least + sizes.at(1).least < text-width / 2
  let keys = if repeats and has-room { (0, 1) } else { (0,) }
  let found = (keys,)
  for column in range(keys.len(), sizes.len()) {
    let used = found.last().map(index => sizes.at(index).least).sum()
    if used + sizes.at(column).least > text-width and found.last().len() > keys.len() { found.push(keys) }
    found.last().push(column)
  }
  found
}

// Spare room goes to the columns that would wrap, in proportion to what they lack.
#let shared-out(sizes) = {
  let spare = text-width - sizes.map(size => size.least).sum()
  let lacking = sizes.map(size => size.whole - size.least).sum()
  let share = if lacking <= spare { 1 } else { spare / lacking }
  sizes.map(size => size.least + share * (size.whole - size.least))
}

#let fitted(words, width, weight: "regular") = {
  if words.len() < 12 { return words }
  let is-too-wide(word) = word.len() >= 12 and measure(text(weight: weight, word)).width > width - 2 * padding
  words.split(" ").map(word => if is-too-wide(word) { breakable(word) } else { word }).join(" ")
}

#let data-table(number, words, numeric, rows) = {
  let (head, ..body) = rows
  let words = anchor("table-" + number) + words
  if head.len() == 0 { return caption("Table", number, words) }
  set text(9pt, number-width: "tabular")
  set par(leading: 0.45em)
  context {
    let sized(is-tight) = range(head.len()).map(at => {
      widths(head.at(at), body.map(row => row.at(at)), numeric.at(at), is-tight)
    })
    let fits(sizes) = sizes.map(size => size.least).sum() <= text-width
    let sizes = sized(false)
    if not fits(sizes) {
      let tight = sized(true)
      if fits(tight) { sizes = tight }
    }
    for (order, piece) in pieces(sizes, body).enumerate() {
      let columns = shared-out(piece.map(at => sizes.at(at)))
      let air = calc.min((text-width - columns.sum()) / columns.len(), 12pt)
      let cells(row, ..style) = piece.zip(columns).map(((at, width)) => [#fitted(row.at(at), width, ..style)])
      let is-short = body.len() <= most-rows-kept-together and body.flatten().all(cell => cell.len() < 150)
      block(breakable: not is-short, above: 1.7em, below: 1.9em, {
        block(sticky: true, below: 0.7em, caption("Table", number, if order == 0 { words } else [Continued.]))
        table(
          columns: columns.map(width => width + air),
          inset: (x: padding + air / 2, y: 3.6pt),
          align: (column, row) => (
            (if numeric.at(piece.at(column)) { right } else { left }) + (if row == 0 { bottom } else { top })
          ),
          table.header(repeat: piece.all(at => head.at(at).len() < 300), ..cells(head, weight: "bold")),
          ..body.map(row => cells(row).map(table.cell.with(breakable: row.any(cell => cell.len() > 600)))).flatten(),
        )
      })
    }
  }
}
