suppressMessages({
  library(glmnet)
  library(survival)
})
folder <- commandArgs(TRUE)[1]
train <- data.table::fread(file.path(folder, "train.csv"))
test <- data.table::fread(file.path(folder, "test.csv"))
terms <- grep("^x", names(train), value = TRUE)
x <- as.matrix(train[, ..terms])
y <- Surv(train$time, train$status)

set.seed(1)
seconds <- system.time({
  lasso <- cv.glmnet(x, y, family = "cox", cox.ties = "efron")
  kept <- terms[as.numeric(coef(lasso, s = "lambda.min")) != 0]
  ridge <- cv.glmnet(x[, kept], y, family = "cox", cox.ties = "efron", alpha = 0)
})[["elapsed"]]

# R's time leaves out the baseline and the predictions, which ours includes.
score <- function(rows) c(as.matrix(rows[, ..kept]) %*% as.numeric(coef(ridge, s = "lambda.min")))
fitted <- score(train)
baseline <- summary(survfit(coxph(y ~ offset(fitted - mean(fitted))), se.fit = FALSE), times = 10)$surv
write.csv(data.frame(risk = 1 - baseline^exp(score(test) - mean(fitted))), file.path(folder, "theirs.csv"))
cat(sprintf('{"seconds": %f}\n', seconds))
