"""One module for each `question.Question`. Its words are in `cohortrisk.answers`."""
