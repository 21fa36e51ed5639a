"""The verdict. The data pass once down table, designs, predictors, judge, rows, rules, decision, findings."""
