# Every candidate of the search, by glm.fit on a ready matrix, from the whole sample's coefficients.
people <- read.csv(commandArgs(TRUE)[1])
main <- setdiff(names(people), c("outcome", "fold"))
continuous <- main[sapply(people[main], function(values) length(unique(values)) > 2)]
started <- proc.time()[["elapsed"]]
pairs <- combn(main, 2, paste, collapse = ":")
squares <- sprintf("I(%s^2)", continuous)
x <- model.matrix(reformulate(c(main, pairs, squares)), people)
subsets <- function(terms, most) unlist(lapply(0:most, combn, x = terms, simplify = FALSE), recursive = FALSE)
y <- people$outcome
scores <- NULL
for (crossed in subsets(pairs, 2)) for (squared in subsets(squares, length(squares))) {
  columns <- x[, c("(Intercept)", main, crossed, squared)]
  start <- glm.fit(columns, y, family = binomial())$coefficients
  predicted <- numeric(length(y))
  for (out in split(seq_along(y), people$fold)) {
    predicted[out] <- columns[out, ] %*% glm.fit(columns[-out, ], y[-out], start = start, family = binomial())$coefficients
  }
  scores <- rbind(scores, c((mean(rank(predicted)[y == 1]) - (sum(y) + 1) / 2) / sum(1 - y), ncol(columns)))
}
best <- scores[order(-round(scores[, 1], 3), scores[, 2], -scores[, 1])[1], 1]
cat(sprintf('{"seconds": %f, "c": %.10f, "candidates": %d}\n', proc.time()[["elapsed"]] - started, best, nrow(scores)))
