# A health system's records as long tables, read as in Zinzuwadia 2024. This is a template: copy it,
# replace `restricted` with `folder: WHERE/YOUR/FILES/ARE`, and change the names, codes and two dates.
#
#   patients       patient_id, birth_date, sex, race_ethnicity, last_visit, completeness_score
#   measurements   patient_id, date, test, value
#   prescriptions  patient_id, date, atc_code
#   diagnoses      patient_id, date, icd_code     (ICD-9-CM or ICD-10-CM, with or without the dot)
#   deaths         patient_id, date, cause        (the underlying cause, in ICD-10)
#
# Predictors use only rows dated on or before the index date, and outcomes only later rows.
label: Health records
restricted: true
id: patient_id
tables:
  patients: {find: patients}   # The first table says who is in the cohort.
  measurements: {find: measurements, rows: many, date: date}
  prescriptions: {find: prescriptions, rows: many}
  diagnoses: {find: diagnoses, rows: many}
  deaths: {find: deaths, partial: true}   # The living have no row.

# The index date. If each patient has their own, name its column in `patients` instead.
baseline: {value: 2006-12-31}

helpers:
  extract_end: {value: 2016-12-31}   # The last day for which every table is complete.
  # Infarction, other coronary disease and ischaemic stroke. The same codes serve history and outcome.
  first_ever_event:
    table: diagnoses
    where: &ascvd_codes regexp_matches(upper(icd_code), '^(41[0-4]|43[34]\.?[0-9]1|436|I2[0-5]|I63)')
    take: min
    from: date
  birthday_to_come: {sql: "(100 * month(baseline) + day(baseline) < 100 * month(birth_date) + day(birth_date))::int"}
  any_later_statin:
    table: prescriptions
    where: regexp_matches(upper(atc_code), '^C10(AA|BA|BX)') and date > baseline
    take: any
    after_baseline: true
  cardiovascular_death: {sql: "deaths.cause like 'I%'"}

on_demand: [later_statin]
variables:
  age: {sql: year(baseline) - year(birth_date) - birthday_to_come}
  sex: {from: sex, map: {F: female, M: male}}
  race:
    from: race_ethnicity
    map: {Asian: asian, Black: black, Hispanic: hispanic, White: white, American Indian: other, Multiple: other, Unspecified: other}
    if_missing: other

  # The last usable value. `missing_outside` passes over typing errors, so the value before them counts.
  # Add `unit: mmol/L` (creatinine: `umol/L`) if your laboratory does not report mg/dL.
  sbp: {table: measurements, where: test = 'SBP' and date <= baseline, take: last, from: value, missing_outside: [50, 300]}
  total_cholesterol: {table: measurements, where: test = 'CHOL' and date <= baseline, take: last, from: value, missing_outside: [40, 900]}
  hdl: {table: measurements, where: test = 'HDL' and date <= baseline, take: last, from: value, missing_outside: [5, 250]}
  creatinine: {table: measurements, where: test = 'CREAT' and date <= baseline, take: last, from: value, missing_outside: [0.1, 25]}
  bmi: {table: measurements, where: test = 'BMI' and date <= baseline, take: last, from: value, missing_outside: [10, 135]}
  egfr: {formula: ckd_epi_2021}
  obesity: {sql: bmi >= 30}

  # Any earlier prescription or diagnosis. A patient with no such row counts as a no.
  bp_treatment: {table: prescriptions, where: "regexp_matches(upper(atc_code), '^C0[23789]') and date <= baseline", take: any}
  statin: {table: prescriptions, where: "regexp_matches(upper(atc_code), '^C10(AA|BA|BX)') and date <= baseline", take: any}
  diabetes: {table: diagnoses, where: "regexp_matches(upper(icd_code), '^(250|E1[013])') and date <= baseline", take: any}
  smoker: {table: diagnoses, where: "regexp_matches(upper(icd_code), '^(305\\.?1|F17)') and date <= baseline", take: any}

  # For description only: a first statin after the index date.
  later_statin: {sql: any_later_statin and not statin}

  # For a study's eligibility.
  prior_cvd: {sql: first_ever_event is not null and first_ever_event <= baseline}
  alive_at_index: {sql: deaths.date is null or deaths.date > baseline}
  seen_after_index: {sql: last_visit > baseline}
  completeness: completeness_score   # The share of a patient's care that these records are thought to hold.

outcomes:
  ascvd:
    label: Atherosclerotic cardiovascular disease
    # The records cannot show a diagnosis made elsewhere, so follow-up stops 180 days after the last visit.
    # The living and the dead get the same 180 days: following only the dead for longer would inflate their share.
    end: {sql: "least(deaths.date, coalesce(last_visit, baseline - 180) + 180, extract_end)"}
    event_at:
      - {table: diagnoses, where: *ascvd_codes, take: min, sql: case when date > baseline then date end}
      - {sql: case when cardiovascular_death then deaths.date end}
    competing_at: deaths.date   # A death of any other or unknown cause; on the same day, the event wins.
    exclude: zero_or_negative   # Those who died or left before the index date have no outcome.
    may_exclude_most: true   # In long records, most deaths may come before the index date.
