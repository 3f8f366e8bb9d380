# ranger with the leaves and candidate predictors that have the best out-of-bag concordance.
library(ranger)
folder <- commandArgs(TRUE)[1]
train <- read.csv(file.path(folder, "train.csv"))
test <- read.csv(file.path(folder, "test.csv"))

# Yearly times up to the horizon keep the search affordable.
train$status[train$time > 10] <- 0
train$time <- pmin(ceiling(train$time), 10)
grow <- function(trees, mtry, leaf) {
  ranger(
    dependent.variable.name = "time", status.variable.name = "status", data = train,
    num.trees = trees, mtry = mtry, min.bucket = leaf, num.threads = 1, seed = 1, verbose = FALSE
  )
}
root <- ceiling(sqrt(ncol(train) - 2))
grid <- expand.grid(mtry = c(ceiling(root / 2), root, 2 * root), leaf = c(15, 40, 100))
error <- mapply(function(mtry, leaf) grow(50, mtry, leaf)$prediction.error, grid$mtry, grid$leaf)
forest <- grow(200, grid$mtry[which.min(error)], grid$leaf[which.min(error)])
survival <- predict(forest, test, num.threads = 1)$survival
write.csv(data.frame(risk = 1 - survival[, ncol(survival)]), file.path(folder, "theirs.csv"))
