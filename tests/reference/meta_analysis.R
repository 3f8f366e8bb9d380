# metafor's random-effects summaries. Run in this folder: Rscript meta_analysis.R
suppressPackageStartupMessages(library(metafor))

cases <- list(
  list(metric = "uno_c", estimate = c(0.76, 0.69, 0.73, 0.71), se = c(0.012, 0.008, 0.021, 0.015)),
  list(metric = "uno_c", estimate = c(0.801, 0.803, 0.799, 0.8, 0.802), se = c(0.02, 0.03, 0.025, 0.02, 0.04)),
  list(metric = "oe_ratio", estimate = c(0.41, 1.32, 0.87), se = c(0.03, 0.11, 0.02)),
  list(metric = "oe_ratio", estimate = c(1.05, 0.9, 1.2, 0.97, 0.78), se = c(0.1, 0.08, 0.2, 0.05, 0.09)),
  list(metric = "calibration_slope", estimate = c(0.7, 1.1, 0.95, 0.84, 1.3, 0.6), se = c(0.05, 0.2, 0.1, 0.04, 0.3, 0.15))
)

summarized <- lapply(cases, function(case) {
  value <- case$estimate
  scale <- switch(case$metric,
    uno_c = list(y = qlogis(value), se = case$se / (value * (1 - value)), back = plogis),
    oe_ratio = list(y = log(value), se = case$se / value, back = exp),
    calibration_slope = list(y = value, se = case$se, back = identity)
  )
  fit <- rma(yi = scale$y, sei = scale$se, method = "REML", test = "adhoc", control = list(threshold = 1e-12))
  limits <- predict(fit, transf = scale$back, pi.type = "Riley")
  c(case, list(metafor = list(
    estimate = limits$pred, lower = limits$ci.lb, upper = limits$ci.ub,
    prediction_lower = limits$pi.lb, prediction_upper = limits$pi.ub, tau = sqrt(fit$tau2), i_squared = fit$I2 / 100
  )))
})
jsonlite::write_json(
  list(version = as.character(packageVersion("metafor")), cases = summarized),
  "meta_analysis.json", digits = 12, auto_unbox = TRUE, pretty = TRUE
)
