# Writes optimism.json: rms::validate for a Cox model of the Mayo Clinic's pbc trial, with follow-up cut at 5 years.
# Run from this folder: Rscript optimism.R
suppressMessages(library(rms))
library(survival)

trial <- pbc[1:312, ]
trial$event <- trial$status == 2 & trial$time <= 5 * 365.25
trial$years <- pmin(trial$time / 365.25, 5)
fit <- cph(Surv(years, event) ~ age + edema + log(bili) + log(albumin) + log(protime) + sex + ascites + hepato + spiders,
           data = trial, x = TRUE, y = TRUE)
set.seed(1)
validated <- validate(fit, B = 10000)
values <- function(index, to = identity) {
  list(apparent = to(validated[index, "index.orig"]), estimate = to(validated[index, "index.corrected"]))
}
jsonlite::write_json(
  list(rms = as.character(packageVersion("rms")), harrell_c = values("Dxy", function(dxy) (dxy + 1) / 2),
       slope = values("Slope")),
  "optimism.json", auto_unbox = TRUE, digits = 8, pretty = TRUE
)
