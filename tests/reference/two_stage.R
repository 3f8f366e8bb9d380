# Writes two_stage.csv and two_stage.json. Run it in this folder: Rscript two_stage.R
set.seed(2013)
n <- 500
people <- data.frame(
  age = sample(45:84, n, TRUE), sbp = round(rnorm(n, 128, 18)), smoker = rbinom(n, 1, 0.3),
  race = sample(c("black", "hispanic", "white"), n, TRUE), weight = round(runif(n, 0.5, 4), 2),
  cluster = sample(40, n, TRUE), fold = sample(rep(1:5, length.out = n))
)
score <- with(people, 0.05 * (age - 62) + 0.003 * (age - 62)^2 - 0.4 + 0.05 * smoker * (sbp - 128) + 0.5 * (race == "white"))
people$cac <- round(rbinom(n, 1, plogis(score)) * (1 + exp(rnorm(n, 4 + 0.6 * score, 1.5))), 1)
write.csv(people, "two_stage.csv", row.names = FALSE, quote = FALSE)

exact <- glm.control(epsilon = 1e-14)
terms <- ~ age + sbp + smoker + race + smoker:sbp
any_cac <- update(terms, cac > 0 ~ .)
amount <- update(terms, log(cac) ~ .)
with_any <- people[people$cac > 0, ]
described <- function(fit, limits) list(coefficient = coef(fit), lower = limits[, 1], p = coef(summary(fit))[, 4])
presence <- glm(any_cac, binomial, people, control = exact)
extent <- lm(amount, with_any)

# With independence as the working correlation, geeglm's errors are the cluster sandwich without n / (n - 1).
robust <- function(formula, family, rows) {
  rows <- rows[order(rows$cluster), ]
  fit <- suppressWarnings(geepack::geeglm(formula, family, rows, weights = weight, id = cluster))
  list(coefficient = coef(fit), error = coef(summary(fit))[, 2], clusters = length(unique(rows$cluster)))
}

held_out <- function(rows, fit) {
  predicted <- numeric(nrow(rows))
  for (k in 1:5) predicted[rows$fold == k] <- predict(fit(rows[rows$fold != k, ]), rows[rows$fold == k, ])
  predicted
}
cross_validated_c <- function(formula) {
  predicted <- held_out(people, function(rows) glm(formula, binomial, rows, control = exact))
  survival::concordance(people$cac > 0 ~ round(predicted, 10))$concordance
}
errors <- log(with_any$cac) - held_out(with_any, function(rows) lm(amount, rows))

main <- c("age", "sbp", "smoker", "race")
pairs <- combn(main, 2, paste, collapse = ":")
candidates <- list()
for (crossed in c(list(NULL), as.list(pairs), combn(pairs, 2, simplify = FALSE))) {
  for (squares in list(NULL, "I(age^2)", "I(sbp^2)", c("I(age^2)", "I(sbp^2)"))) {
    formula <- reformulate(c(main, crossed, squares), quote(cac > 0))
    candidates[[length(candidates) + 1]] <- list(
      added = paste(c(crossed, squares), collapse = " + "), size = ncol(model.matrix(formula, people)),
      c = cross_validated_c(formula)
    )
  }
}

jsonlite::write_json(
  list(
    presence = described(presence, confint.default(presence)), extent = described(extent, confint(extent)),
    residual_sd = sigma(extent), cross_validated_c = cross_validated_c(any_cac),
    cross_validated_r2 = 1 - sum(errors^2) / sum((log(with_any$cac) - mean(log(with_any$cac)))^2),
    survey = list(presence = robust(any_cac, binomial, people), extent = robust(amount, gaussian, with_any)),
    candidates = candidates
  ),
  "two_stage.json", auto_unbox = TRUE, digits = 12
)
