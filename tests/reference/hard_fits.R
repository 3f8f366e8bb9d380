# Writes hard_fits.json from two files of made-up people, for tests/models/test_hard_fits.py.
# Run from this folder: Rscript hard_fits.R
library(survival)
library(splines)

risks <- function(terms, people) {
  people$years <- people$days / 365.25
  fit <- coxph(reformulate(terms, "Surv(years, event)"), people, model = TRUE, eps = 1e-11, iter.max = 100)
  1 - c(summary(survfit(fit, people[1:25, ]), times = 5)$surv)
}
chances <- function(terms, people) {
  fitted(glm(reformulate(terms, "event"), binomial, people, control = list(epsilon = 1e-13, maxit = 100)))[1:25]
}

skewed <- read.csv("skewed_splines.csv")
designs <- list(
  spline = c("age", "ns(marker, knots = c(30, 90, 280), Boundary.knots = c(5, 1750))", "rare"),
  square = c("age", "poly(year, 2)"),
  cube = c("age", "poly(year, 3)"),
  powers = c("age", "poly(marker, 2)")
)
values <- c(
  setNames(lapply(designs, risks, skewed), paste0("cox_", names(designs))),
  setNames(lapply(designs, chances, skewed), paste0("logistic_", names(designs))),
  list(level = suppressWarnings(risks(c("age", "tier"), read.csv("level_without_events.csv"))))
)
lines <- sprintf('"%s": [%s]', names(values), sapply(values, function(v) toString(sprintf("%.12g", v))))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "hard_fits.json")
