# Writes models_people.csv and models.json, which tests/models compares our fits with.
# Run from this folder: Rscript models.R
suppressMessages({
  library(survival)
  library(glmnet)
  library(riskRegression)
  library(prodlim)
  library(splines)
})

set.seed(1)
n <- 800
people <- data.frame(
  age = round(runif(n, 45, 80)),
  sbp = round(rnorm(n, 130, 15)),
  smoker = rbinom(n, 1, 0.3),
  stage = sample(c("I", "II", "III"), n, replace = TRUE),
  noise = round(matrix(rnorm(8 * n), n), 1),
  weight = round(runif(n, 0.3, 3), 4),
  fold = sample(rep(1:10, length.out = n))
)
names(people) <- sub(".", "_", names(people), fixed = TRUE)
hazard <- with(people, 0.02 * exp(0.04 * (age - 62) + 0.02 * (sbp - 130) + 0.5 * smoker + 0.6 * (stage == "III")))
first <- cbind(pmin(rexp(n, 0.03), 12), rexp(n, hazard), rexp(n, 0.02 * exp(0.07 * (people$age - 62))))
people$time <- ceiling(apply(first, 1, min) * 12) / 12 # Monthly, so heavily tied.
people$status <- apply(first, 1, which.min) - 1
people$months <- round(people$time * 12)
write.csv(people[names(people) != "time"], "models_people.csv", row.names = FALSE, quote = FALSE)

shown <- people[1:25, ]
risk <- function(fit) 1 - c(summary(survfit(fit, newdata = shown), times = 10)$surv)
described <- function(fit) list(coefficients = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), risk = risk(fit))
outcome <- with(people, Surv(time, status == 1))

plain <- coxph(outcome ~ age + sbp + smoker + stage, people)
weighted <- coxph(outcome ~ age + sbp + smoker + stage, people, weights = weight / mean(weight), robust = TRUE)
# A natural spline spans the same curves as a restricted cubic one with the same knots.
curved <- coxph(outcome ~ ns(age, knots = c(58, 68), Boundary.knots = c(48, 77)) + sbp * smoker + stage * sbp, people)
causes <- CSC(Hist(time, status) ~ age + sbp + smoker + stage, people)

x <- cbind(model.matrix(~ age + sbp + smoker + stage, people)[, -1], as.matrix(people[paste0("noise_", 1:8)]))
# On columns far from zero, glmnet's default tolerance stops as much as a quarter short of the solution.
x <- scale(x, scale = FALSE)
penalised <- function(...) {
  fit <- glmnet(x, outcome, family = "cox", cox.ties = "efron", lambda = c(0.1, 0.02), control = list(thresh = 1e-12), ...)
  as.numeric(coef(fit)[, 2])
}
tuned <- function(x, alpha) {
  cv.glmnet(x, outcome, family = "cox", cox.ties = "efron", alpha = alpha, foldid = people$fold)
}
lasso <- tuned(x, 1)
selected <- as.numeric(coef(lasso, s = "lambda.min")) != 0
ridge <- tuned(x[, selected], 0)

jsonlite::write_json(
  list(
    versions = sapply(c("survival", "glmnet", "riskRegression"), function(p) format(packageVersion(p)), simplify = FALSE),
    plain = described(plain),
    weighted = described(weighted),
    schoenfeld = as.data.frame(cox.zph(plain)$table),
    curved = list(risk = risk(curved)),
    cause_specific = c(predictRisk(causes, shown, times = 10, cause = 1)),
    elastic_net = penalised(alpha = 0.5),
    weighted_lasso = penalised(alpha = 1, weights = people$weight),
    lasso_ridge = list(
      lasso_penalty = lasso$lambda.min,
      ridge_penalty = ridge$lambda.min,
      terms = colnames(x)[selected],
      coefficients = as.numeric(coef(ridge, s = "lambda.min"))
    )
  ),
  "models.json",
  digits = 10, auto_unbox = TRUE, pretty = TRUE, dataframe = "columns"
)
