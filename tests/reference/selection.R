# Writes selection.json: what rms::fastbw keeps in models_people.csv and in bootstrap samples of it.
# Run from this folder: Rscript selection.R
suppressMessages(library(rms))
set.seed(1)

people <- read.csv("models_people.csv")
people$event <- people$status == 1
terms <- c("rcs(age, c(48, 58, 68, 77))", "stage", "sbp", "smoker", paste0("noise_", 1:8))
names(terms) <- c("age", terms[-1])
fitters <- list(
  cox = function(chosen, rows) cph(reformulate(chosen, "Surv(months, event)"), rows, eps = 1e-10),
  logistic = function(chosen, rows) lrm(reformulate(chosen, "event"), rows, eps = 1e-10)
)
copies <- c(list(rep(1, nrow(people))), replicate(6, tabulate(sample(nrow(people), replace = TRUE), nrow(people)), FALSE))
samples <- lapply(copies, function(times) {
  rows <- people[rep(seq_len(nrow(people)), times), ]
  fits <- lapply(fitters, function(fit) {
    kept <- fastbw(fit(terms, rows))$names.kept
    list(kept = I(kept), score = unname(predict(fit(terms[kept], rows), people[1:10, ], type = "lp")))
  })
  c(list(copies = paste(times, collapse = "")), fits)
})
stopifnot(max(unlist(copies)) < 10)

summarised <- function(fit) {
  others <- list(stage = "I", smoker = 0)
  age <- contrast(fit, c(list(age = 75, sbp = 130), others), c(list(age = 55, sbp = 130), others))
  sbp <- contrast(fit, c(list(age = 60, sbp = 140), others), c(list(age = 60, sbp = 130), others))
  lapply(list(age = age, sbp = sbp), function(one) unname(c(exp(c(one$Contrast, one$Lower, one$Upper)), one$Pvalue)))
}
ratios <- lapply(fitters, function(fit) summarised(fit(terms[1:4], people)))
writeLines(jsonlite::toJSON(list(samples = samples, ratios = ratios), digits = 10, auto_unbox = TRUE), "selection.json")
