# R's values for calibration at the horizon, on the records that evaluation.R makes.
# Run in this folder: Rscript at_horizon.R
suppressPackageStartupMessages({library(survival); library(rms)})

records <- read.csv("evaluation.csv")
records$site <- (seq_len(nrow(records)) - 1) %% 5
horizon <- 6

values_for <- function(status) {
  d <- transform(records, status = status, logit = qlogis(risk))
  # A censoring comes just after the events that it ties with.
  lost <- survfit(Surv(time + 0.5 * (status == 0), status == 0) ~ 1, d)
  staying <- stepfun(lost$time, c(1, lost$surv), right = TRUE)
  d$w <- (d$status > 0 | d$time >= horizon) / staying(pmin(d$time, horizon))
  d$y <- d$status == 1 & d$time <= horizon
  fit <- function(formula) glm(formula, quasibinomial, d, weights = w, control = list(epsilon = 1e-12))

  knots <- quantile(d$logit, c(0.05, 0.35, 0.65, 0.95))
  curve <- fit(y ~ rcs(logit, knots))
  observed <- weighted.mean(d$y, d$w)
  shift <- uniroot(function(by) mean(plogis(d$logit + by)) - observed, c(-5, 5), tol = 1e-12)$root
  p <- plogis(d$logit + shift)
  pairs <- outer(p, 1 - p)
  diag(pairs) <- 0
  list(
    calibration_slope = coef(fit(y ~ logit))[["logit"]],
    slope_within_sites = coef(fit(y ~ logit + factor(site)))[["logit"]],
    ici = mean(abs(fitted(curve) - d$risk)),
    curve_ratio = unname(predict(curve, data.frame(logit = qlogis(0.3)), type = "response")) / 0.3,
    expected_auc = sum(pairs * (outer(d$risk, d$risk, ">") + outer(d$risk, d$risk, "==") / 2)) / sum(pairs),
    expected_fnr = sum(d$risk[d$risk < 0.3]) / sum(d$risk)
  )
}

jsonlite::write_json(
  list(single = values_for(records$single), competing = values_for(records$competing)),
  "at_horizon.json", auto_unbox = TRUE, digits = 12, pretty = TRUE
)
