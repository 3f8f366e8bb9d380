suppressMessages(library(cmprsk))
folder <- commandArgs(TRUE)[1]
limit <- as.numeric(commandArgs(TRUE)[2])
train <- data.table::fread(file.path(folder, "train.csv"))
test <- data.table::fread(file.path(folder, "test.csv"))
terms <- grep("^x", names(train), value = TRUE)

fit_and_predict <- function() {
  used <- system.time(fit <- crr(train$time, train$status, as.matrix(train[, ..terms])))
  # R's time leaves out the predictions, which ours includes.
  curves <- predict(fit, as.matrix(test[, ..terms]))
  write.csv(data.frame(risk = curves[findInterval(10, curves[, 1]), -1]), file.path(folder, "theirs.csv"))
  used[["user.self"]] + used[["sys.self"]]
}

# R cannot interrupt Fortran, so the fit runs in a child process that can be ended.
child <- parallel::mcparallel(fit_and_predict())
seconds <- parallel::mccollect(child, wait = FALSE, timeout = limit)[[1]]
if (is.null(seconds)) {
  tools::pskill(child$pid, tools::SIGKILL)
  invisible(suppressWarnings(parallel::mccollect(child)))
  Sys.sleep(1)
  seconds <- sum(proc.time()[c("user.child", "sys.child")])
}
cat(sprintf('{"seconds": %f}\n', seconds))
