# What both scripts of the stroke study know of its models.
stroke_share <- c(black.female = 0.57116, white.female = 0.47437, black.male = 0.43108, white.male = 0.29985)
predictors <- ~ age + sex + race + education + general_health + smoker + prior_mi + prior_cvd +
  atrial_fibrillation + diabetes + total_cholesterol + hdl + sbp + bp_treatment

calculate <- function(sql, records) {
  for (pair in list(c("ln(", "log("), c(" = ", " == "), c("<>", "!="), c(" and ", " & "), c("::int", ""))) {
    sql <- gsub(pair[1], pair[2], sql, fixed = TRUE)
  }
  eval(str2lang(sql), records)
}
# `filled` deals with a term's missing values.
risk_from <- function(formula, records, filled = as.numeric) {
  risk <- numeric(nrow(records))
  for (stratum in if (is.null(formula$strata)) list(formula) else formula$strata) {
    terms <- sapply(names(stratum$coefficients), function(term) filled(calculate(term, records)))
    score <- drop(terms %*% unlist(stratum$coefficients)) - c(stratum$mean, 0)[1]
    rows <- if (is.null(stratum$where)) TRUE else calculate(stratum$where, records)
    risk[rows] <- 1 - stratum$baseline_survival^exp(score[rows])
  }
  risk
}
# In place: the three equations' risks for everyone, and their recalibrated ones for the held-out people.
add_equations <- function(records, published, trains, recalibrated) {
  race_and_sex <- paste(records$race, records$sex, sep = ".")
  records[, `:=`(
    pce = published$pce * stroke_share[race_and_sex],
    framingham = published$framingham_stroke,
    regards = published$regards_stroke
  )]
  records[!trains, `:=`(
    pce_recalibrated = recalibrated(published$pce, race_and_sex),
    framingham_recalibrated = recalibrated(published$framingham_stroke, as.character(records$sex)),
    regards_recalibrated = recalibrated(published$regards_stroke, 1)
  )]
  invisible()
}
