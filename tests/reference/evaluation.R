# R's values for the evaluation metrics, on heavily tied data with and without competing events.
# Run in this folder: Rscript evaluation.R
suppressPackageStartupMessages({
  library(survival); library(riskRegression); library(prodlim); library(geepack); library(rms)
})

set.seed(1)
n <- 400
horizon <- 6
threshold <- 0.3
signal <- rnorm(n)
ends <- ceiling(rexp(n, 0.1 * exp(0.7 * signal)))
lost <- ceiling(runif(n, 0, 14))
records <- data.frame(
  time = pmin(ends, lost),
  single = as.integer(ends <= lost),
  competing = (ends <= lost) * ifelse(runif(n) < plogis(0.8 + 0.5 * signal), 1, 2),
  risk = round(0.02 + 0.9 * plogis(-0.8 + signal + rnorm(n, 0, 0.4)), 2),
  other = round(0.02 + 0.9 * plogis(-0.8 + signal + rnorm(n, 0, 0.9)), 2),
  weight = round(runif(n, 0.5, 3), 4)
)

observed_in <- function(d) {
  fit <- survfit(Surv(time, factor(status, 0:2)) ~ 1, d, weights = w)
  at <- summary(fit, times = horizon, extend = TRUE)
  c(risk = at$pstate[[2]], se = at$std.err[[2]])
}

values_for <- function(status) {
  d <- transform(records, status = status, w = 1, cloglog = log(-log(1 - risk)))
  # Events come before the censorings that they tie with.
  d$time <- d$time + 0.01 * (d$status == 0)
  d$event <- d$status == 1 & d$time <= horizon
  is_competing <- any(status == 2)
  scores <- Score(list(d$risk), Hist(time, status) ~ 1, d, times = horizon, cause = 1, summary = "ipa",
                  cens.model = "km", se.fit = TRUE)
  brier <- scores$Brier$score[model != "Null model"]
  observed <- observed_in(d)
  flagged <- d$risk >= threshold
  found <- mean(flagged) * observed_in(d[flagged, ])[["risk"]]
  missed <- mean(!flagged) * observed_in(d[!flagged, ])[["risk"]]
  never_ends <- Surv(ifelse(d$status == 2, 100, d$time), d$status == 1)
  moved <- function(rows) mean(rows) * observed_in(d[rows, ])[["risk"]]
  up <- d$risk > d$other
  down <- d$risk < d$other
  values <- list(
    harrell_c = concordance(never_ends ~ d$risk, reverse = TRUE, ymax = horizon)$concordance,
    auc = scores$AUC$score$AUC, brier = brier$Brier, ipa = brier$IPA,
    observed = observed[["risk"]], oe_ratio = observed[["risk"]] / mean(d$risk),
    fnr = missed / (missed + found), ppv = found / mean(flagged),
    net_benefit = found - (mean(flagged) - found) * threshold / (1 - threshold)
  )

  if (is_competing) {
    values$uno_c <- pec::cindex(list(matrix(d$risk)), Hist(time, status) ~ 1, d, eval.times = horizon,
                                cause = 1, verbose = FALSE)$AppCindex[[1]]
    incidence <- do.call(survfit, list(Surv(time, factor(status, 0:2)) ~ 1, data = d))
    d$pseudo <- pseudo(incidence, times = horizon)[, 2]
    on_pseudo <- function(formula) {
      geese(formula, data = d, id = seq_len(n), mean.link = "cloglog", scale.fix = TRUE,
            control = geese.control(epsilon = 1e-10, maxit = 200))$beta
    }
    values$calibration_slope <- 1 + on_pseudo(pseudo ~ offset(cloglog) + cloglog)[[2]]
    values$cloglog_intercept <- on_pseudo(pseudo ~ offset(cloglog))[[1]]
    d$bend <- rcs(d$cloglog, quantile(d$cloglog, c(0.1, 0.5, 0.9)))[, 2]
    beta <- on_pseudo(pseudo ~ offset(cloglog) + cloglog + bend)
    curve <- 1 - exp(-exp(beta[1] + (1 + beta[2]) * d$cloglog + beta[3] * d$bend))
  } else {
    values$uno_c <- concordance(Surv(time, status) ~ risk, d, reverse = TRUE, timewt = "n/G2",
                                ymax = horizon)$concordance
    d$cut <- pmin(d$time, horizon)
    exact <- coxph.control(eps = 1e-11)
    values$calibration_slope <- coef(coxph(Surv(cut, event) ~ cloglog, d, control = exact))[[1]]
    d$bend <- rcs(d$cloglog, quantile(d$cloglog, c(0.1, 0.5, 0.9)))[, 2]
    spline <- coxph(Surv(cut, event) ~ cloglog + bend, d, control = exact, model = TRUE)
    curve <- 1 - c(summary(survfit(spline, d), times = horizon)$surv)
  }
  distance <- abs(curve - d$risk)
  values[c("ici", "e50", "e90")] <- c(mean(distance), quantile(distance, c(0.5, 0.9)))

  category <- findInterval(d$risk, c(0.2, 0.4))
  by_category <- sapply(split(d, category), observed_in)
  errors <- by_category["risk", ] - tapply(d$risk, category, mean)
  list(
    metrics = values,
    pairs = list(
      spearman = cor(d$risk, d$other, method = "spearman"),
      nri_events = (moved(up) - moved(down)) / observed[["risk"]],
      nri_nonevents = (mean(down) - moved(down) - mean(up) + moved(up)) / (1 - observed[["risk"]])
    ),
    se = list(auc = scores$AUC$score$se, brier = brier$se, observed = observed[["se"]]),
    greenwood_nam_dagostino = sum((errors / by_category["se", ])^2),
    weighted_observed = observed_in(transform(d, w = weight))[["risk"]]
  )
}

yes_no <- transform(records, event = single == 1)
on_logit <- function(formula) unname(coef(glm(formula, binomial, yes_no, control = list(epsilon = 1e-12))))
weighted <- transform(records, w = weight / mean(weight), time = time + 0.01 * (single == 0))
cox <- coxph(Surv(time, single) ~ risk + other, weighted, weights = w, robust = FALSE)

write.csv(records, "evaluation.csv", row.names = FALSE)
jsonlite::write_json(
  list(
    single = values_for(records$single),
    competing = values_for(records$competing),
    yes_no = list(
      auc = concordance(as.integer(event) ~ risk, yes_no)$concordance,
      logistic_intercept = on_logit(event ~ offset(qlogis(risk))),
      logistic_joint_intercept = on_logit(event ~ qlogis(risk))[1],
      logistic_slope = on_logit(event ~ qlogis(risk))[2],
      calibration_slope = on_logit(event ~ qlogis(risk))[2],
      linear_intercept = coef(lm(event ~ risk, yes_no))[[1]],
      linear_slope = coef(lm(event ~ risk, yes_no))[[2]]
    ),
    weighted_uno_c = concordance(Surv(time, single) ~ risk, weighted, weights = w, reverse = TRUE,
                                 timewt = "n/G2", ymax = horizon)$concordance,
    weighted_cox = list(
      coefficients = unname(coef(cox)), variances = unname(diag(vcov(cox))),
      first_dfbeta = unname(resid(cox, "dfbeta")[1, ]), baseline = survfit(cox)$cumhaz[1]
    )
  ),
  "evaluation.json", auto_unbox = TRUE, digits = 12, pretty = TRUE
)
