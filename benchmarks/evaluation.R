# Uno's C, AUC and Brier score for every model and subgroup, with R's fastest settings and every core.
# Rscript evaluation.R FILE CORES REPLICATES   (0 replicates: analytic intervals)
suppressPackageStartupMessages({library(survival); library(riskRegression); library(data.table)})
arguments <- commandArgs(trailingOnly = TRUE)
cores <- as.integer(arguments[2])
replicates <- as.integer(arguments[3])
setDTthreads(1)
horizon <- 10
records <- fread(arguments[1])
# Events come before the censorings that they tie with.
records[status == 0, time := time + 1e-4]
models <- grep("^model", names(records), value = TRUE)
variables <- grep("^group", names(records), value = TRUE)

subgroups <- function(d) c(list(d), unlist(lapply(variables, function(v) split(d, by = v)), recursive = FALSE))

measure <- function(d, se) {
  outcome <- Surv(d$time, d$status)
  uno <- sapply(models, function(model) {
    concordancefit(outcome, d[[model]], reverse = TRUE, timewt = "n/G2", ymax = horizon, std.err = se)$concordance
  })
  scores <- Score(as.list(d[, ..models]), Hist(time, status) ~ 1, d, times = horizon, cens.model = "km",
                  se.fit = se, conservative = TRUE, null.model = FALSE, contrasts = FALSE)
  c(uno, scores$AUC$score$AUC, scores$Brier$score$Brier)
}
measure_all <- function(groups, se, cores) {
  parallel::mclapply(groups, function(d) try(measure(d, se), silent = TRUE), mc.cores = cores)
}

estimates <- measure(records, FALSE)
seconds <- system.time(
  if (replicates == 0) {
    measure_all(subgroups(records), TRUE, cores)
  } else {
    parallel::mclapply(seq_len(replicates), mc.cores = cores, function(replicate) {
      measure_all(subgroups(records[sample.int(nrow(records), replace = TRUE)]), FALSE, 1)
    })
  }
)[["elapsed"]]
cat(jsonlite::toJSON(list(seconds = seconds, estimates = unname(estimates)), auto_unbox = TRUE, digits = 12), "\n")
