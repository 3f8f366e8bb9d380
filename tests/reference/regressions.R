# Writes regressions.json: Fine-Gray, stratified Cox and shrinkage, for the people of models_people.csv.
# Run from this folder: Rscript regressions.R
suppressMessages({
  library(survival)
  library(cmprsk)
  library(riskRegression)
  library(prodlim)
  library(rms)
})

people <- read.csv("models_people.csv")
people$time <- people$months / 12
people$untied <- people$time - seq_len(nrow(people)) / 1e5
shown <- people[1:25, ]
x <- model.matrix(~ age + sbp + smoker + stage, people)[, -1]

fine_gray <- function(time, ...) {
  fit <- crr(time, people$status, x, gtol = 1e-12, maxiter = 50, ...)
  curves <- predict(fit, x[1:25, ])
  at <- function(horizon) curves[findInterval(horizon, curves[, 1]), -1]
  list(coefficients = unname(fit$coef), se = sqrt(diag(fit$var)), risk = c(at(10), at(5)))
}

stratified <- function(fit) {
  curves <- survfit(fit, newdata = shown)
  at <- function(horizon) 1 - summary(curves, times = horizon)$surv
  list(coefficients = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), risk = c(at(10), at(5)))
}
by_stage <- Surv(time, status == 1) ~ age + sbp + smoker + strata(stage)
causes <- CSC(Hist(time, status) ~ age + sbp + smoker + strata(stage), people)

# The first 300 people and eleven predictors, so that there is overfitting to undo.
few <- people[1:300, ]
terms <- c("age", "sbp", "smoker", paste0("noise_", 1:8))
cox <- cph(reformulate(terms, "Surv(time, status == 1)"), few, x = TRUE, y = TRUE, eps = 1e-9)
logistic <- lrm(reformulate(terms, "status == 1"), few, x = TRUE, y = TRUE)
slope <- function(fit, resamples) {
  set.seed(1)
  validate(fit, B = resamples)["Slope", "index.corrected"]
}
set.seed(1)
drawn <- replicate(5, sample(nrow(few), replace = TRUE) - 1, simplify = FALSE)
shrunk <- 0.8 * predict(cox)
baseline <- summary(survfit(coxph(Surv(few$time, few$status == 1) ~ offset(shrunk - mean(shrunk)))), times = 10)$surv
log_odds <- 0.8 * predict(logistic)

jsonlite::write_json(
  list(
    versions = sapply(c("survival", "cmprsk", "riskRegression", "rms"), function(p) format(packageVersion(p)), simplify = FALSE),
    fine_gray = list(
      tied = fine_gray(people$time),
      untied = fine_gray(people$untied),
      by_stage = fine_gray(people$time, cengroup = people$stage)
    ),
    strata = list(
      plain = stratified(coxph(by_stage, people)),
      weighted = stratified(coxph(by_stage, people, weights = weight / mean(weight), robust = TRUE)),
      schoenfeld = unname(cox.zph(coxph(by_stage, people))$table[, "chisq"]),
      cause_specific = c(predictRisk(causes, shown, times = 10, cause = 1))
    ),
    shrinkage = list(
      drawn = drawn,
      cox = list(
        of_drawn = slope(cox, 5), of_1000 = slope(cox, 1000),
        risk = unname(1 - baseline^exp(shrunk - mean(shrunk)))[1:25]
      ),
      logistic = list(
        of_drawn = slope(logistic, 5), of_1000 = slope(logistic, 1000),
        risk = unname(fitted(glm(few$status == 1 ~ offset(log_odds), family = binomial)))[1:25]
      )
    )
  ),
  "regressions.json",
  digits = 10, auto_unbox = TRUE
)
