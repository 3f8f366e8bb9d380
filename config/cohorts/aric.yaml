# ARIC, visits 1 and 4, as Hong 2023 defines them. Each table is found by its dbGaP number (phs000280)
# or else its BioLINCC name. Not yet run on the real files. Days count from visit 1.
label: ARIC
restricted: true
id: [SUBJECT_ID, ID_C]
partial: true
missing: [T, A, Z] # Letters stand for missing among numbers.

tables:
  derive1: {find: pht004063 | derive13, missing: [T, Z]} # Here A is also a race.
  hom: {find: pht004111 | hom}
  sbp1: {find: pht004192 | sbpa02}
  lipids1: {find: pht004121 | lipa}
  chemistry1: {find: pht004051 | chma}
  ecg1: {find: pht004037 | atrfib11}
  stroke1: {find: pht004197 | stroke01}
  derive4: {find: pht004065 | pht012813 | derive47 | derive48} # DERIVE48 replaced DERIVE47 in dbGaP's v8.
  sbp4: {find: pht004195 | sbpd04_02}
  lipids4: {find: pht004124 | lipd04}
  ecg4: {find: pht004040 | atrfib41}
  stroke4: {find: pht004200 | stroke41}
  history4: {find: pht004106 | hhxd04}
  health5: {find: pht006481 | sfe}
  af:
    find: pht006442 | afincps*
    columns: {flag: [AFINCBY11, AFINC], day: [FT11AFINC, TTAF]}
  events:
    find: pht006443 | incps*
    columns: # ?? is the year of the release: 16 in the paper's.
      any_stroke: INDPP?? # Definite, probable or possible.
      any_stroke_day: FTDPP??
      ischemic: INISC??
      ischemic_day: FTISC??
      bleed: INHEM??
      bleed_day: FTHEM??
      any_bleed: INCHM??
      any_bleed_day: FT??CHM
      mi: "MI[0-9][0-9]"
      mi_day: FUMI??
      mi_or_fatal_chd: "INC[0-9][0-9]"
      mi_or_fatal_chd_day: FUINC??
      heart_failure: INCHF??
      heart_failure_day: C7_FUTIMEHF
      dead: DEAD??
      last_day: FUDTH??

helpers:
  first_stroke:
    sql: >-
      least(case when events.any_stroke = 1 then events.any_stroke_day end,
      case when events.ischemic = 1 then events.ischemic_day end,
      case when events.bleed = 1 then events.bleed_day end,
      case when events.any_bleed = 1 then events.any_bleed_day end)
  af_by_visit: {sql: af.flag = 1 and af.day <= baseline}
  mi_by_visit:
    sql: >-
      (events.mi = 1 or events.mi_or_fatal_chd = 1)
      and least(events.mi_day, events.mi_or_fatal_chd_day) <= baseline
  stroke_by_visit: {sql: (first_stroke <= baseline) is true}
  heart_failure_by_visit: {sql: events.heart_failure = 1 and events.heart_failure_day <= baseline}
  cvd_at_visit_1: {sql: "1 in (PRVCHD05, SYMCHD03, ROSEIC03, PREVHF01)"}
  # M, unknown, is a fifth of the cohort and counts as no.
  stroke_or_tia_at_visit_1: {sql: stroke1.STROKE01 = 'Y' or stroke1.TIA01 = 'Y'}

variables:
  race: {from: RACEGRP, map: {B: black, W: white, A: asian, I: other}}
  education: # HOM54 is the highest grade; 14 to 16 are vocational school and 17 to 19 years of college.
    sql: >-
      case when hom.HOM54 < 12 then 'less_than_high_school' when hom.HOM54 <= 13 then 'high_school'
      when hom.HOM54 <= 19 then 'some_college' when hom.HOM54 <= 21 then 'college' end
  egfr: {formula: ckd_epi_2021}

exams:
  visit_1:
    baseline: {value: 0}
    variables:
      age: V1AGE01
      sex: {from: GENDER, map: &sex {F: female, M: male}}
      general_health: {from: hom.HOM09, map: {E: excellent, G: good, F: fair, P: poor}}
      sbp: sbp1.SBPA21
      bp_treatment: HYPTMD01
      total_cholesterol: lipids1.LIPA01
      hdl: {from: HDL01, missing: A, missing_outside: &hdl [10, 140]}
      smoker: CURSMK01
      diabetes: DIABTS03
      atrial_fibrillation: {sql: ecg1.AF = 1 or af_by_visit, if_missing: no}
      prior_mi: {sql: MDDXMI02 = 1 or HXOFMI02 = 1 or mi_by_visit, if_missing: no}
      # dbGaP's labels for RANGNA01 look swapped: 95% of people have a 4, so 1 is angina.
      prior_cvd: {sql: prior_mi or cvd_at_visit_1 or RANGNA01 = 1 or heart_failure_by_visit, if_missing: no}
      prior_stroke: {sql: stroke_or_tia_at_visit_1 or stroke_by_visit, if_missing: no}
      bmi: {from: BMI01, missing: A}
      creatinine: chemistry1.CHMA09 # Measured before assays were standardized.
      statin: STATINCODE01
      lipid_treatment: CHOLMDCODE01
  visit_4: # Its creatinine is on another scale than visit 1's, and is left out.
    baseline: derive4.V4DAYS
    variables:
      age: derive4.V4AGE41
      sex: {from: derive4.GENDER, map: *sex}
      general_health: # Asked at visit 5, some 15 years later, of those who lived and came.
        from: health5.SFE1
        map: {1: excellent, 2: very_good, 3: good, 4: fair, 5: poor}
        after_baseline: true
      sbp: sbp4.SBPD19
      bp_treatment: derive4.HYPTMD41
      total_cholesterol: lipids4.LIPD1A
      hdl: {from: lipids4.LIPD3A, missing_outside: *hdl}
      smoker: derive4.CURSMK41
      diabetes: derive4.DIABTS42
      atrial_fibrillation: {sql: ecg4.AF = 1 or af_by_visit, if_missing: no}
      prior_mi: {sql: derive4.MDDXMI41 = 1 or derive4.HXOFMI41 = 1 or mi_by_visit, if_missing: no}
      prior_cvd:
        sql: prior_mi or derive4.PRVCHD43 = 1 or history4.HHXD1 = 'Y' or heart_failure_by_visit or cvd_at_visit_1
        if_missing: no
      prior_stroke:
        {sql: stroke4.TIA41 = 'Y' or stroke_or_tia_at_visit_1 or stroke_by_visit, if_missing: no}
      bmi: derive4.BMI41
      statin: derive4.STATINCODE41
      lipid_treatment: derive4.CHOLMDCODE41

outcomes:
  stroke:
    label: Stroke
    end: {sql: "greatest(events.last_day, first_stroke)"}
    event_at: {sql: first_stroke}
    competing_at: {sql: case when events.dead = 1 then events.last_day end}
    exclude: zero_or_negative
    cut_at_next_exam: true
