# Evaluation with a model of censoring: by the bootstrap, or over imputations with analytic intervals.
# Rscript sound_evaluation.R FILE CORES bootstrap|mice COUNT
source("benchmarks/adjusted.R")
arguments <- commandArgs(trailingOnly = TRUE)
cores <- as.integer(arguments[2])
count <- as.integer(arguments[4])
records <- fread(arguments[1])
# Events come before the censorings that they tie with.
records[status == 0, time := time + 1e-4]
groups <- grep("^group", names(records), value = TRUE)
records[, (groups) := lapply(.SD, factor), .SDcols = groups]
models <- grep("^model", names(records), value = TRUE)

measure_all <- function(d, se) {
  cells <- c(list(all = d), unlist(lapply(groups, function(name) split(d, by = name)), recursive = FALSE))
  names(cells) <- make.unique(names(cells))
  rbindlist(lapply(cells, function(cell) measure_adjusted(droplevels(cell), models, c("age", groups, models[1]), se)), idcol = "cell")
}

by_bootstrap <- function() {
  in_parallel(seq_len(count), function(replicate) measure_all(records[sample.int(.N, replace = TRUE)], FALSE), cores)
}

by_mice <- function() {
  equations <- jsonlite::read_json(file.path(dirname(arguments[1]), "equations.json"))
  inputs <- names(equations[[1]]$coefficients)
  known <- cbind(records[, c(inputs, groups), with = FALSE], outcome_terms(records))
  copies <- in_parallel(seq_len(count), function(copy) {
    d <- cbind(one_imputation(known, copy), records[, .(time, status)])
    for (model in models) {
      formula <- equations[[model]]
      score <- drop(as.matrix(d[, ..inputs]) %*% unlist(formula$coefficients)) - formula$mean
      set(d, j = model, value = 1 - formula$baseline_survival^exp(score))
    }
    measure_all(d, TRUE)
  }, cores)
  rbindlist(copies)[, mice::pool.scalar(estimate, se^2)[c("qbar", "t")], by = .(cell, metric, model)]
}

if (arguments[3] == "mice") invisible(loadNamespace("mice"))
seconds <- system.time(found <- if (arguments[3] == "mice") by_mice() else by_bootstrap())[["elapsed"]]
whole <- if (arguments[3] == "mice") found[cell == "all", .(metric, model, estimate = qbar)] else measure_adjusted(records, models, c("age", groups, models[1]), FALSE)
auc <- as.list(whole[metric == "auc", setNames(estimate, model)])
cat(jsonlite::toJSON(list(seconds = seconds, auc = auc), auto_unbox = TRUE, digits = 12), "\n")
