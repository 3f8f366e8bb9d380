# The stroke study in R under our sound defaults: death competes, inputs are imputed, and censoring has a model.
# Rscript sound_stroke.R FOLDER CORES TIMED
# It makes TIMED of the 20 imputations, and scales the time of all that is done for each. Intervals are analytic.
# The learners are fitted to the first imputation alone, and recalibration is of the level, both in R's favour.
source("benchmarks/adjusted.R")
source("benchmarks/stroke_models.R")
suppressPackageStartupMessages({library(glmnet); library(ranger); invisible(loadNamespace("mice"))})
arguments <- commandArgs(trailingOnly = TRUE)
folder <- arguments[1]
cores <- as.integer(arguments[2])
timed <- as.integer(arguments[3])
imputations <- 20
set.seed(1)

records <- fread(file.path(folder, "records.csv"), na.strings = "", stringsAsFactors = TRUE)
equations <- jsonlite::read_json(file.path(folder, "equations.json"))
records[status == 0, time := time + 1e-4]
records[, age_group := age >= 60]
trains <- records$cohort != "regards"
inputs <- all.vars(predictors)
# An input that a whole exam lacks is not imputed, so the models that read it leave that exam out.
was_asked <- records[, ave(!is.na(general_health), cohort, exam, FUN = any)]

seconds_in_copies <- 0
for_each_copy <- function(work) {
  seconds <- system.time(results <- in_parallel(seq_len(timed), work, cores))[["elapsed"]]
  seconds_in_copies <<- seconds_in_copies + seconds
  results
}
mean_over_copies <- function(work) Reduce(`+`, for_each_copy(work)) / timed

# Imputation: with the outcome for fitting, and without it for scoring ----
learns <- trains & was_asked
training <- cbind(records[learns, ..inputs], outcome_terms(records[learns]))
for_fitting <- for_each_copy(function(copy) one_imputation(training, copy))
for_scoring <- for_each_copy(function(copy) one_imputation(records[, ..inputs], copy)[, black := race == "black"])

# Equations ----
observed_risk <- function(d) predict(prodlim(Hist(time, status) ~ 1, d), times = horizon, cause = 1)[[1]]
recalibrated <- function(risk, group) {
  group <- rep_len(group, length(risk))
  for (level in unique(group)) {
    own <- group == level & !is.na(risk)
    target <- observed_risk(records[own & trains])
    power <- uniroot(function(k) mean(1 - (1 - risk[own & trains])^k) - target, c(0.01, 100))$root
    risk[own] <- 1 - (1 - risk[own])^power
  }
  risk[!trains]
}
published <- as.data.table(mean_over_copies(function(copy) sapply(equations, risk_from, for_scoring[[copy]])))
published[!was_asked, regards_stroke := NA]
add_equations(records, published, trains, recalibrated)

# Learned models: one for each cause, tuned on a 70/30 split and refitted ----
matrix_of <- function(d) {
  x <- model.matrix(predictors, d)[, -1]
  colnames(x) <- make.names(colnames(x))
  x
}
x <- matrix_of(for_fitting[[1]])
people <- records$person[learns]
tunes <- people %in% sample(unique(people), 0.3 * uniqueN(people))
outcomes <- lapply(1:2, function(cause) with(records[learns], Surv(pmin(time, 12), status == cause & time <= 12)))
steps <- seq(0.25, horizon, by = 0.25)
best_of <- function(risks, y) {
  which.max(apply(risks, 2, function(r) concordancefit(y[tunes], r, reverse = TRUE, std.err = FALSE)$concordance))
}

# Each learner gives a function from predictors to the cumulative hazard at the steps.
coxnet <- in_parallel(outcomes, function(y) {
  path <- glmnet(x[!tunes, ], y[!tunes], family = "cox", alpha = 0.5)
  penalties <- path$lambda[seq_len(best_of(predict(path, x[tunes, ]), y))]
  slopes <- coef(glmnet(x, y, family = "cox", alpha = 0.5, lambda = penalties))[, length(penalties)]
  score <- drop(x %*% slopes)
  baseline <- coxph.detail(coxph(y ~ score, init = 1, iter.max = 0))
  hazard <- sapply(steps, function(step) sum(baseline$hazard[baseline$time <= step]))
  function(new) outer(exp(drop(new %*% slopes) - mean(score)), hazard)
}, cores)
forest <- lapply(outcomes, function(y) {
  grow <- function(rows, trees) {
    ranger(x = x[rows, ], y = y[rows], num.trees = trees, min.bucket = 75, time.interest = steps, oob.error = FALSE,
           num.threads = cores, verbose = FALSE)
  }
  tree_counts <- c(50, 100, 200)
  trial <- grow(!tunes, max(tree_counts))
  hazards <- sapply(tree_counts, function(count) {
    predict(trial, x[tunes, ], num.trees = count, num.threads = cores)$chf[, length(steps)]
  })
  grown <- grow(TRUE, tree_counts[best_of(hazards, y)])
  function(new) predict(grown, new, num.threads = 1)$chf
})
absolute_risk <- function(causes, new) {
  event_free <- exp(-causes[[1]](new))
  rowSums((cbind(1, event_free[, -length(steps)]) - event_free) * exp(-causes[[2]](new)))
}
# Only the incomplete rows differ between copies.
scored <- which(!trains)
incomplete <- scored[!complete.cases(records[scored, ..inputs])]
learners <- list(coxnet = coxnet, forest = forest)
for (model in names(learners)) {
  risk_in <- function(copy, rows) absolute_risk(learners[[model]], matrix_of(for_scoring[[copy]][rows]))
  set(records, scored, model, risk_in(1, scored))
  set(records, incomplete, model, mean_over_copies(function(copy) risk_in(copy, incomplete)))
}

# Metrics ----
model_names <- c("pce", "framingham", "regards")
model_names <- c(model_names, paste0(model_names, "_recalibrated"), names(learners))
cells <- unlist(recursive = FALSE, lapply(c(split(records, by = "cohort"), list(all = records)), function(population) {
  c(list(all = population), split(population, by = c("race", "sex")), split(population, by = c("race", "age_group")))
}))
metrics <- rbindlist(idcol = "cell", in_parallel(Filter(function(d) any(d$status == 1), cells), function(d) {
  models <- Filter(function(model) !anyNA(d[[model]]), model_names)
  found <- measure_adjusted(droplevels(d), models, c("cohort", "race", "sex", "age", "pce"), TRUE)
  rbind(found, data.table(metric = "oe_ratio", model = models, estimate = observed_risk(d) / colMeans(d[, ..models]), se = NA))
}, cores))
fwrite(metrics, file.path(folder, "metrics.tsv"), sep = "\t")
cat(jsonlite::toJSON(auto_unbox = TRUE, digits = 10, list(
  seconds = proc.time()[["elapsed"]] + seconds_in_copies * (imputations / timed - 1),
  auc = as.list(metrics[cell == "regards.all" & metric == "auc", setNames(estimate, model)])
)), "\n")
