# Writes terms.json: joint tests, effects and likelihoods for models_people.csv.
# Run from this folder: Rscript terms.R
suppressMessages(library(rms))

people <- read.csv("models_people.csv")
people$event <- people$status == 1
knots <- c(48, 58, 68, 77)
ages <- c(50, 60, 75)
terms <- ~ rcs(age, knots) + stage + sbp * smoker

described <- function(larger, smaller) {
  tests <- unclass(anova(larger))
  row <- function(start) tests[startsWith(trimws(rownames(tests)), start), , drop = FALSE][1, 1:2]
  others <- list(stage = "I", sbp = 130, smoker = 0)
  effect <- contrast(larger, c(list(age = ages), others), c(list(age = 62), others))
  list(
    tests = lapply(c(age = "age", curve = "Nonlinear", stage = "stage", sbp = "sbp", smoker = "smoker", both = "sbp * smoker"), row),
    ages = ages, log_ratio = unname(effect$Contrast), se = unname(effect$SE),
    aic = unname(AIC(larger)), nested = unname(lrtest(larger, smaller)$stats)
  )
}
outcome <- with(people, Surv(months, event))
results <- list(
  cox = described(cph(update(terms, outcome ~ .), people, eps = 1e-10), cph(outcome ~ age + sbp, people, eps = 1e-10)),
  logistic = described(lrm(update(terms, event ~ .), people, eps = 1e-10), lrm(event ~ age + sbp, people, eps = 1e-10))
)
writeLines(jsonlite::toJSON(results, digits = 10, auto_unbox = TRUE), "terms.json")
