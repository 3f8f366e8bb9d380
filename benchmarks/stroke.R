# The stroke study in R, from the eligible records to its table of metrics, with R's fastest settings and every core.
# Rscript stroke.R FOLDER CORES REPLICATES
# It prints its time with analytic intervals, and what that would be with REPLICATES of the bootstrap in their place.
suppressPackageStartupMessages({
  library(data.table); library(survival); library(riskRegression); library(glmnet); library(ranger)
})
source("benchmarks/stroke_models.R")
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
cores <- as.integer(arguments[2])
replicates <- as.integer(arguments[3])
timed_replicates <- 2 * cores
setDTthreads(1)
set.seed(1)
horizon <- 10

records <- fread(file.path(folder, "records.csv"), na.strings = "")
equations <- jsonlite::read_json(file.path(folder, "equations.json"))
records[cohort == "framingham" & exam == "exam_3", general_health := "good"]
records[, `:=`(black = race == "black", age_group = age >= 60)]
trains <- records$cohort != "regards"

# Equations ----
imputation_group <- records[, interaction(cohort, exam, race, sex, drop = TRUE)]
with_group_means <- function(x) {
  x <- as.numeric(x)
  x <- fcoalesce(x, ave(x, imputation_group, FUN = function(own) mean(own, na.rm = TRUE)))
  fcoalesce(x, mean(x, na.rm = TRUE))
}
observed_risk <- function(d) 1 - summary(survfit(Surv(time, status) ~ 1, d), times = horizon)$surv
recalibrated <- function(risk, group) {
  group <- rep_len(group, length(risk))
  for (level in unique(group)) {
    own <- group == level
    target <- observed_risk(records[own & trains])
    power <- uniroot(function(k) mean(1 - (1 - risk[own & trains])^k) - target, c(0.01, 100))$root
    risk[own] <- 1 - (1 - risk[own])^power
  }
  risk[!trains]
}
published <- lapply(equations, risk_from, records, with_group_means)
add_equations(records, published, trains, recalibrated)

# Learned models, tuned on a 70/30 split ----
x <- apply(model.matrix(predictors, model.frame(predictors, records, na.action = na.pass))[, -1], 2, with_group_means)
colnames(x) <- make.names(colnames(x))
y <- with(records, Surv(pmin(time, 12), status * (time <= 12)))
tunes <- trains & records$person %in% sample(unique(records$person), 0.3 * uniqueN(records$person))
fits <- trains & !tunes
best_of <- function(risks) which.max(apply(risks, 2, function(r) concordancefit(y[tunes], r, reverse = TRUE, std.err = FALSE)$concordance))

path <- glmnet(x[fits, ], y[fits], family = "cox", alpha = 0.5)
score <- predict(path, x, s = path$lambda[best_of(predict(path, x[tunes, ]))])[, 1]
baseline <- coxph.detail(coxph(y[fits] ~ score[fits], init = 1, iter.max = 0))
hazard <- sum(baseline$hazard[baseline$time <= horizon])
records[!trains, coxnet := 1 - exp(-hazard * exp(score[!trains] - mean(score[fits])))]

grow <- function(rows, trees) {
  ranger(x = x[rows, ], y = y[rows], num.trees = trees, min.bucket = 75, time.interest = seq(0.25, 12, by = 0.25),
         oob.error = FALSE, num.threads = cores, verbose = FALSE)
}
forest_risk <- function(forest, rows, trees) {
  1 - predict(forest, x[rows, ], num.trees = trees, num.threads = cores)$survival[, forest$unique.death.times == horizon]
}
tree_counts <- c(50, 100, 200)
trial <- grow(fits, max(tree_counts))
trees <- tree_counts[best_of(sapply(tree_counts, function(count) forest_risk(trial, tunes, count)))]
records[!trains, forest := forest_risk(trial, !trains, trees)]

# Metrics ----
equation_names <- c("pce", "framingham", "regards")
model_names <- c(equation_names, paste0(equation_names, "_recalibrated"), "coxnet", "forest")
records <- records[, c("cohort", "race", "sex", "age_group", "time", "status", model_names), with = FALSE]
records[status == 0, time := time + 1e-4]
cells <- function(d) {
  unlist(recursive = FALSE, lapply(c(split(d, by = "cohort"), list(all = d)), function(population) {
    c(list(all = population), split(population, by = c("race", "sex")), split(population, by = c("race", "age_group")),
      split(population, by = c("race", "sex", "age_group")))
  }))
}
measure <- function(d, se) {
  models <- if (anyNA(d$forest)) equation_names else model_names
  uno <- sapply(models, function(model) {
    concordancefit(Surv(d$time, d$status), d[[model]], reverse = TRUE, timewt = "n/G2", ymax = horizon, std.err = se)$concordance
  })
  scores <- Score(as.list(d[, ..models]), Hist(time, status) ~ 1, d, times = horizon, cens.model = "km",
                  se.fit = se, conservative = TRUE, null.model = FALSE, contrasts = FALSE)
  data.table(model = models, uno_c = uno, auc = scores$AUC$score$AUC, brier = scores$Brier$score$Brier,
             oe_ratio = observed_risk(d) / colMeans(d[, ..models]))
}
fitted_at <- proc.time()[["elapsed"]]
metrics <- rbindlist(parallel::mclapply(cells(records), measure, se = TRUE, mc.cores = cores), idcol = "cell")
fwrite(metrics, file.path(folder, "metrics.tsv"), sep = "\t")
finished_at <- proc.time()[["elapsed"]]

resampling <- system.time(parallel::mclapply(seq_len(timed_replicates), mc.cores = cores, function(replicate) {
  lapply(cells(records[sample.int(nrow(records), replace = TRUE)]), measure, se = FALSE)
}))[["elapsed"]]
cat(jsonlite::toJSON(auto_unbox = TRUE, digits = 10, list(
  seconds = finished_at,
  with_bootstrap = fitted_at + resampling * replicates / timed_replicates,
  uno_c = as.list(metrics[cell == "regards.all", setNames(uno_c, model)])
)), "\n")
