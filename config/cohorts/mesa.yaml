# MESA, exam 1. Each table is found by its dbGaP number (phs000209) or else its BioLINCC name. Not yet
# run on the real files. Days count from exam 1.
label: MESA
restricted: true
id: [sidno, MESAID]
partial: true

tables:
  exam1: {find: pht001116 | mesae1dres*, columns: {claudication: [claud1t, whoros1c]}}
  exam2: {find: pht001118 | mesae2dres*}
  events: {find: pht001123 | mesaevthr*}
  af: {find: pht001217 | mesaevaf*}

baseline: {value: 0}

variables:
  # dbGaP holds 6,429 of the 6,814 people. The stand-in keeps the others in a consent group 0.
  in_dbgap_extract: {sql: "not contains(_file, '.c0.')"}
  age: age1c
  sex: {from: gender1, map: {0: female, 1: male}}
  race: {from: race1c, map: {1: white, 2: asian, 3: black, 4: hispanic}} # 2 is Chinese.
  education:
    from: educ1
    map:
      0: less_than_high_school
      1: less_than_high_school
      2: less_than_high_school
      3: high_school
      4: some_college
      5: some_college
      6: some_college
      7: college
      8: college
  general_health: # Asked at exam 2.
    sql: case when exam2.e12dyc is not null then exam2.genhel2 end
    map: {1: excellent, 2: very_good, 3: good, 4: fair, 5: poor}
    after_baseline: true
  sbp: sbp1c
  bp_treatment: htnmed1c
  total_cholesterol: chol1
  hdl: {from: hdl1, missing_outside: [10, 140]}
  smoker: {from: cig1c, map: {0: no, 1: no, 2: yes}} # 1 is former.
  diabetes: {from: dm031c, map: {0: no, 1: no, 2: yes, 3: yes}} # 1 is impaired fasting glucose.
  atrial_fibrillation: {sql: afib1c = 1 or (af.afib = 1 and af.afibtt <= baseline), if_missing: no}
  prior_mi: {sql: events.mi = 1 and events.mitt <= baseline, if_missing: no}
  prior_cvd:
    sql: >-
      coalesce(events.prebase, 'none') in ('ang', 'chf', 'mi', 'pvd') or claudication = 1 or prior_mi
      or (events.chda = 1 and events.chdatt <= baseline)
    if_missing: no
  prior_stroke: {value: no} # MESA enrolled people free of it.
  bmi: bmi1c
  creatinine: creatin1
  egfr: {formula: ckd_epi_2021}
  statin: sttn1c
  lipid_treatment: lipid1c
  cac: agatpm1c
  # A known heart attack in a parent, sibling or child; "don't know" counts as no.
  family_history: {sql: "1 in (pmi1, shrtatt1, chrtatt1)", if_missing: no}

outcomes:
  coronary_calcium: {label: Any coronary calcium, status: {sql: agatpm1c > 0}} # At the exam.
  stroke:
    label: Stroke
    end: events.fuptt
    event_at:
      - sql: case when events.strk = 1 then events.strktt end
      - sql: case when events.dth = 1 and events.dthtype = 2 then events.dthtt end # Death from stroke.
    competing_at: &death {sql: case when events.dth = 1 then events.dthtt end}
    exclude: zero_or_negative
  chd:
    label: Coronary heart disease
    end: events.fuptt
    event_at: {sql: case when events.chda = 1 then events.chdatt end}
    competing_at: *death
    exclude: zero_or_negative
    event_type: # A hard event that is neither infarction nor death is a resuscitated arrest.
      sql: >-
        case when events.mi = 1 and events.mitt = events.chdatt then 'mi'
        when events.dthtype = 1 and events.dthtt = events.chdatt then 'death'
        when events.chdh = 1 and events.chdhtt = events.chdatt then 'arrest' else 'angina' end
      map:
        death: CHD death
        mi: Myocardial infarction
        arrest: Resuscitated cardiac arrest
        angina: Angina or revascularization
