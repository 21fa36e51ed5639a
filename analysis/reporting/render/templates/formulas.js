// A formula that is wider than the page says that it slides, and the keyboard can slide it.

const formulaSizes = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    if (target.scrollWidth > target.clientWidth + 1) target.tabIndex = 0;
    else target.removeAttribute("tabindex");
  }
});

for (const formula of document.querySelectorAll(".formula")) formulaSizes.observe(formula);
