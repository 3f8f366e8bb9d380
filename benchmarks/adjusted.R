# What the scripts share that do the work of our sound defaults.
suppressPackageStartupMessages({library(survival); library(riskRegression); library(prodlim); library(data.table)})
setDTthreads(1)
horizon <- 10

# Uno's C, AUC and Brier score, each with its standard error if asked. Censoring follows a Cox model on `given`, except
# in Uno's C, where R's quick function has only Kaplan-Meier weights. Both shortcuts are in R's favour.
measure_adjusted <- function(d, models, given, se) {
  given <- Filter(function(name) uniqueN(d[[name]]) > 1, given)
  uno <- lapply(models, function(model) {
    concordancefit(Surv(d$time, d$status == 1), d[[model]], reverse = TRUE, timewt = "n/G2", ymax = horizon, std.err = se)
  })
  scores <- Score(as.list(d[, ..models]), reformulate(given, "Hist(time, status)"), d, times = horizon, cause = 1,
                  cens.model = "cox", se.fit = se, conservative = TRUE, null.model = FALSE, contrasts = FALSE)
  data.table(
    metric = rep(c("uno_c", "auc", "brier"), each = length(models)), model = models,
    estimate = c(sapply(uno, `[[`, "concordance"), scores$AUC$score$AUC, scores$Brier$score$Brier),
    se = if (se) c(sqrt(sapply(uno, `[[`, "var")), scores$AUC$score$se, scores$Brier$score$se) else NA
  )
}

# `mclapply` returns a failure as a value, which would pass for quick work.
in_parallel <- function(items, work, cores) {
  results <- parallel::mclapply(items, work, mc.cores = cores)
  for (one in results) if (is.null(one) || inherits(one, "try-error")) stop("A worker failed: ", one)
  results
}

# Predictive mean matching is several times as fast as the default for categories.
one_imputation <- function(d, seed) {
  as.data.table(mice::complete(mice::mice(d, m = 1, method = "pmm", seed = seed, printFlag = FALSE)))
}

# The outcome as White and Royston (2009) give it to an imputation model.
outcome_terms <- function(d) {
  fit <- survfit(Surv(time, status == 1) ~ 1, d, timefix = FALSE)
  data.table(event = as.numeric(d$status == 1), hazard = fit$cumhaz[match(d$time, fit$time)])
}
