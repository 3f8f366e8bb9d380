library(ranger)
arguments <- commandArgs(TRUE)
folder <- arguments[1]
threads <- as.integer(arguments[3])
train <- data.table::fread(file.path(folder, "train.csv"), data.table = FALSE)
test <- data.table::fread(file.path(folder, "test.csv"), data.table = FALSE)

# A coarse grid of times and no out-of-bag error are what make ranger fastest.
seconds <- system.time({
  forest <- ranger(
    dependent.variable.name = "time", status.variable.name = "status", data = train,
    num.trees = as.integer(arguments[2]), min.bucket = 50, time.interest = seq(0.25, 12, by = 0.25),
    oob.error = FALSE, num.threads = threads, seed = 1, verbose = FALSE
  )
  survival <- predict(forest, test, num.threads = threads)$survival
})[["elapsed"]]

write.csv(data.frame(risk = 1 - survival[, forest$unique.death.times == 10]), file.path(folder, "theirs.csv"))
cat(sprintf('{"seconds": %f}\n', seconds))
