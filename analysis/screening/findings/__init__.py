"""The answer: which rows are flagged or worth a look, the notes, and the words for them."""
