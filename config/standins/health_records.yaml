# A simulated extract of a health system's records, as long tables. Days count from the index date.
# Margins are those of Zinzuwadia 2024's test set; what its table lacks, and every effect, is a round guess.
seed: 2007
people: 112000
stages:
  - among: entry = 'eligible'
    by: race
    variables:
      entry:
        among: everyone
        levels: [eligible, too_young, too_old, prior_event, died, no_later_visit, no_lipids, sparse_record]
        counts: [95326, 2500, 3000, 5000, 900, 774, 1500, 3000]
      race: {levels: [Asian, Black, Hispanic, White, Other], counts: [935, 2153, 1414, 31400, 2235]}
      male: {share: {Asian: 0.383, Black: 0.369, Hispanic: 0.364, White: 0.41, Other: 0.402}}
      usual_age: {score: "-0.12 * (race in ('Black', 'Hispanic'))::int - 0.04 * male", quantiles: [54.51, 58.7, 63.8, 70.3, 78.49]}
      age: case entry when 'too_young' then 45 + person % 10 when 'too_old' then 79 + person % 10 else usual_age end
      obese: {score: -0.1 * male, share: {Asian: 0.127, Black: 0.409, Hispanic: 0.367, White: 0.284, Other: 0.28}}
      bmi_if_obese: {quantiles: [30, 31.5, 33.5, 36.5, 46], digits: 1}
      bmi_otherwise: {quantiles: [19, 23.5, 25.7, 27.7, 29.9], digits: 1}
      smoker: {score: 0.25 * male, share: {Asian: 0.169, Black: 0.339, Hispanic: 0.267, White: 0.347, Other: 0.24}}
      diabetes: {score: 0.015 * age + 0.6 * obese + 0.2 * male,
                 share: {Asian: 0.252, Black: 0.337, Hispanic: 0.317, White: 0.132, Other: 0.19}}
      sbp: {score: 0.03 * age + 0.3 * obese + 0.2 * diabetes + 0.05 * male, limits: [80, 230],
            mean_sd: {Asian: [126.4, 18.6], Black: [134.8, 19.6], Hispanic: [130.8, 18.2], White: [128.9, 17.3], Other: [130, 18]}}
      bp_treatment: {score: 0.03 * age + 0.015 * sbp + 0.3 * obese + 0.6 * diabetes + 0.1 * male,
                     share: {Asian: 0.534, Black: 0.705, Hispanic: 0.637, White: 0.498, Other: 0.48}}
      statin: {score: 0.02 * age + 0.7 * diabetes + 0.6 * bp_treatment + 0.15 * male,
               share: {Asian: 0.35, Black: 0.398, Hispanic: 0.424, White: 0.341, Other: 0.38}}
      later_statin: {score: -100 * statin + 0.2 * male, share: {Asian: 0.3, Black: 0.26, Hispanic: 0.222, White: 0.306, Other: 0.24}}
      hdl: {score: -0.85 * male - 0.5 * obese - 0.3 * diabetes, limits: [12, 160],
            mean_sd: {Asian: [55.4, 16.2], Black: [54.4, 16.7], Hispanic: [50, 14.9], White: [57.3, 18.4], Other: [54, 17]}}
      cholesterol: {score: -0.35 * male + 0.01 * hdl - 0.5 * statin, limits: [70, 500],
                    mean_sd: {Asian: [189.1, 39.5], Black: [184.6, 42.3], Hispanic: [183.9, 40.7], White: [191, 40.5], Other: [189, 41]}}
      egfr:
        score: >-
          -0.06 * age - 0.2 * bp_treatment + 0.05 * male
          + case race when 'Black' then -0.4 when 'Hispanic' then 0.15 when 'Asian' then 0.12 else 0 end
        quantiles: [25, 53.5, 62.5, 69, 74, 79, 83, 87.5, 92.5, 98, 108]
        digits: 1
      # The files hold creatinine, so CKD-EPI 2021 is solved for it.
      filtration: egfr / (142 * pow(0.9938, age) * (1.012 - 0.012 * male))
      creatinine: round((0.7 + 0.2 * male) * pow(filtration, -1 / case when filtration < 1 then 1.2 else 0.241 + 0.061 * male end), 2)
      completeness: {quantiles: [0.6, 0.72, 0.81, 0.9, 1], digits: 2}

      days_ago: {quantiles: [0, 90, 220, 520, 2500]}
      to_last_visit: {quantiles: [20, 1800, 3000, 3500, 3560, 3600, 3630, 3645, 3653]}
      to_death:
        score: 0.09 * age + 0.4 * male + 0.5 * smoker + 0.5 * diabetes - 0.01 * egfr
        events: 9000
        within: to_last_visit
        shape: 1.4
      # The count gives the paper's 10-year rate of 7.2%.
      to_event:
        score: >-
          0.06 * age + 0.6 * male + 0.01 * sbp + 0.3 * bp_treatment + 0.003 * cholesterol - 0.01 * hdl
          + 0.4 * smoker + 0.6 * diabetes - 0.008 * egfr
        events: 5700
        within: least(to_death, to_last_visit) - 1
        shape: 1.1
      event_kind: {levels: [coronary_disease, mi, stroke, death], counts: [40, 22, 23, 15]}
      event: case when to_event < least(to_death, to_last_visit) and entry not in ('died', 'no_later_visit') then event_kind else 'none' end
      death_day: >-
        case when entry = 'died' then -1 - person % 300 when entry = 'no_later_visit' then null
        when event = 'death' then to_event when to_death <= to_last_visit then to_death end
      last_visit: >-
        case when entry = 'no_later_visit' then 0 when entry = 'died' then death_day
        when death_day is null then to_last_visit when event = 'none' then greatest(death_day - person % 30, 1) else death_day end
      measured: least(last_visit, 0) - days_ago
      earlier: measured - 200 - person % 700
      later: case when last_visit > 0 then ceil(last_visit / 2) end
      in_icd10: to_event >= date '2015-10-01' - date '2006-12-31'

identifier: {patient_id: "right(concat('0000000', person::int), 8)"}
tables:
  patients.csv:
    columns:
      birth_date: date '2006-12-31' - floor(age * 365.25 + 5 + person % 355)::int
      sex: case when male then 'M' else 'F' end
      race_ethnicity: case when race = 'Other' then ['American Indian', 'Multiple', 'Unspecified'][(1 + person % 3)::int] else race end
      last_visit: date '2006-12-31' + last_visit::int
      completeness_score: case when entry = 'sparse_record' then round(completeness - 0.55, 2) else completeness end
  # Earlier and later values differ from the one that a mapping should take.
  measurements.csv:
    - columns: {date: &earlier date '2006-12-31' + earlier::int, test: "'SBP'", value: sbp + person % 21 - 8}
    - where: entry <> 'no_lipids' and person % 2 = 0
      columns: {date: *earlier, test: "'CHOL'", value: cholesterol + 30 * statin + person % 21 - 10}
    - columns: {date: &measured date '2006-12-31' + measured::int, test: "'SBP'", value: sbp}
    - columns: {date: *measured, test: "'BMI'", value: case when obese then bmi_if_obese else bmi_otherwise end}
    - columns: {date: *measured, test: "'CREAT'", value: creatinine}
    - {where: entry <> 'no_lipids', columns: {date: *measured, test: "'CHOL'", value: cholesterol}}
    - {where: entry <> 'no_lipids', columns: {date: *measured, test: "'HDL'", value: hdl}}
    - where: later is not null
      columns: {date: &later date '2006-12-31' + later::int, test: "'CHOL'", value: round(cholesterol * (1 - 0.2 * later_statin))}
  prescriptions.csv:
    - where: bp_treatment
      columns: {date: *earlier, atc_code: "['C03AA03', 'C07AB02', 'C08CA01', 'C09AA03'][(1 + person % 4)::int]"}
    - {where: statin, columns: {date: *earlier, atc_code: &statin "['C10AA01', 'C10AA05', 'C10BA02'][(1 + person % 3)::int]"}}
    - {where: diabetes, columns: {date: *measured, atc_code: "'A10BA02'"}}
    - {where: (statin or later_statin) and later is not null, columns: {date: *later, atc_code: *statin}}
  diagnoses.csv:
    - {where: diabetes, columns: {date: *earlier, icd_code: "'250.00'"}}
    - {where: smoker, columns: {date: *earlier, icd_code: "'305.1'"}}
    - {where: bp_treatment, columns: {date: *earlier, icd_code: "'401.9'"}}
    - {where: entry = 'prior_event', columns: {date: *measured, icd_code: "['410.71', '414.01', '434.91'][(1 + person % 3)::int]"}}
    - where: event not in ('none', 'death')
      columns:
        date: date '2006-12-31' + to_event::int
        icd_code: >-
          case event when 'mi' then ['410.71', 'I21.4'] when 'stroke' then ['434.91', 'I63.9']
          else ['414.01', 'I25.10'] end[1 + in_icd10::int]
  deaths.csv:
    where: death_day is not null
    columns:
      date: date '2006-12-31' + death_day::int
      cause: case when event = 'death' then 'I25.1' else ['C34.9', 'J44.9', 'G30.9'][(1 + person % 3)::int] end
