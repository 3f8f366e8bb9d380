# A simulated MESA cohort in dbGaP's layout, for three papers. Days count from exam 1.
# Margins are those of the race-free score's Tables 1 and 2, Pletcher 2013's Table 1 and Hong 2023's
# Table 2; what they lack, and every effect, is a round guess. Consent group c0 is invented: it
# holds the 385 people who are not in dbGaP's extract.
seed: 2000
people: 6814
stages:
  - among: complete
    by: race
    variables:
      race: {among: everyone, levels: [white, chinese, black, hispanic], counts: [2622, 804, 1892, 1496]}
      black: race = 'black'
      # What each person lacks. One set of gaps gives all three papers' numbers of eligible people.
      gap:
        among: everyone
        levels: [none, follow_up, follow_up_and_blood, blood, lipids, hdl, diabetes, smoking, sbp, lipid_treatment]
        counts:
          white: [2592, 7, 2, 4, 2, 2, 1, 6, 1, 5]
          chinese: [798, 1, 0, 0, 4, 0, 0, 0, 0, 1]
          black: [1842, 11, 2, 8, 3, 2, 4, 13, 1, 6]
          hispanic: [1486, 5, 1, 0, 1, 0, 0, 0, 0, 3]
      complete: gap = 'none'
      followed: not starts_with(gap, 'follow_up')
      male: {count: {white: 1241, chinese: 386, black: 826, hispanic: 718}}
      in_extract:
        score: case when complete then 0 when gap in ('lipids', 'diabetes') then -100 else 100 end
        among: followed
        by: concat(race, case when race in ('black', 'white') then [' women', ' men'][1 + male::int] end)
        count: {white women: 1316, white men: 1200, black women: 898, black men: 768, chinese: 774, hispanic: 1444}
      in_stroke_study: in_extract and followed and race in ('black', 'white')
      commercial_use: {share: 0.88}

      age:
        quantiles:
          white: [44.6, 54.8, 63.2, 71, 81.5]
          chinese: [44.6, 53.8, 62, 70, 81.5]
          black: [44.6, 53.8, 62.4, 70, 81.5]
          hispanic: [44.6, 52.8, 60.5, 68.8, 81.5]
      education:
        score: 0.2 * male - 0.02 * age - case race when 'white' then 0 when 'hispanic' then 1.3 else 0.5 end
        among: in_stroke_study
        levels: [1, 2, 3, 4]
        counts: [317, 745, 1295, 1805]
        known: 4162
      bmi: {score: -0.1 * education, limits: [15, 60], digits: 1,
            mean_sd: {white: [28, 5], chinese: [24, 3], black: [30, 6], hispanic: [29, 5]}}
      smoker: {score: -0.02 * age - 0.2 * education + 0.2 * male, missing: gap = 'smoking',
               count: {white: 299, chinese: 45, black: 330, hispanic: 201}}
      diabetes: {score: 0.025 * age + 0.08 * bmi + 0.2 * male, missing: "ends_with(gap, 'blood') or gap = 'diabetes'",
                 count: {white: 156, chinese: 103, black: 323, hispanic: 261}}
      sbp: {score: 0.04 * age + 0.05 * bmi + 0.3 * diabetes, limits: [70, 240], missing: gap = 'sbp',
            mean_sd: {white: [123, 20], chinese: [125, 22], black: [132, 22], hispanic: [127, 22]}}
      bp_treatment: {score: 0.03 * age + 0.015 * sbp + 0.04 * bmi + 0.5 * diabetes, missing: gap = 'smoking' and person % 6 = 0,
                     count: {white: 860, chinese: 229, black: 927, hispanic: 486}}
      hdl: {score: -0.9 * male - 0.06 * bmi - 0.3 * diabetes - 0.2 * smoker, limits: [15, 138],
            missing: "ends_with(gap, 'blood') or gap in ('lipids', 'hdl')",
            mean_sd: {white: [52, 16], chinese: [50, 13], black: [52, 15], hispanic: [48, 13]}}
      cholesterol: {score: -0.2 * male + 0.01 * hdl, missing: "ends_with(gap, 'blood') or gap = 'lipids'",
                    mean_sd: {white: [196, 35], chinese: [193, 32], black: [190, 36], hispanic: [198, 37]}}
      creatinine: {score: male + 0.02 * age + 0.3 * black, mean_sd: [0.95, 0.22], digits: 2, missing: "ends_with(gap, 'blood')"}
      lipid_treatment: {score: 0.02 * age + 0.5 * diabetes + 0.4 * bp_treatment, missing: gap = 'lipid_treatment',
                        count: {white: 478, chinese: 116, black: 309, hispanic: 194}}
      family_history: {score: 0.01 * age, count: {white: 1258, chinese: 146, black: 729, hispanic: 560}}
      claudication: {score: 0.03 * age + 0.5 * smoker, among: in_stroke_study, count: 21}
      health:
        score: 0.03 * bmi + 0.3 * smoker + 0.5 * diabetes + 0.3 * bp_treatment - 0.2 * education
        among: in_stroke_study
        levels: [1, 2, 3, 4, 5]
        counts: &health [590, 1562, 1365, 319, 32]

      plaque: >-
        0.055 * age + 0.55 * male + 0.006 * sbp + 0.2 * bp_treatment + 0.003 * cholesterol - 0.007 * hdl
        + 0.3 * smoker + 0.25 * diabetes + 0.2 * lipid_treatment + 0.2 * family_history
      has_calcium: {score: plaque, among: "complete or gap in ('follow_up', 'lipid_treatment')",
                    count: {white: 1485, chinese: 402, black: 813, hispanic: 676}}
      calcium_if_any:
        score: 0.6 * plaque
        among: complete and has_calcium
        quartiles: {white: [26, 110, 310], chinese: [19, 66, 190], black: [21, 76, 230], hispanic: [20, 74, 230]}
        limits: [1, 6316]
        digits: 1
      calcium: has_calcium * calcium_if_any

      to_last_contact: {quantiles: [200, 3530, 3630, 3690, 3760, 3840, 3925, 4030, 4180]}
      to_death:
        score: 0.09 * age + 0.4 * male + 0.7 * smoker + 0.5 * diabetes + 0.2 * health
        events: 620
        within: to_last_contact
        shape: 1.4
      days_alive: case when followed then least(to_death, to_last_contact) else 0 end
      # Both events are drawn before either can kill, so that neither count disturbs the other.
      to_stroke:
        score: >-
          0.06 * age + 0.2 * male + 0.3 * black + 0.015 * sbp + 0.25 * bp_treatment + 0.5 * smoker + 0.5 * diabetes
          + 0.3 * claudication + 0.1 * health - 0.05 * education - 0.003 * hdl
        among: in_stroke_study
        events: 108
        within: least(days_alive - 1, 3651)
        shape: 1.2
      stroke: to_stroke < days_alive
      to_chd:
        score: >-
          0.02 * age + 0.4 * male + 0.25 * ln(calcium + 1) + 0.01 * sbp + 0.1 * bp_treatment + 0.004 * cholesterol
          - 0.01 * hdl + 0.5 * smoker + 0.4 * diabetes + 0.4 * family_history
        events: 430
        within: least(days_alive - 1, 3651)
        shape: 1.1
      chd: to_chd < days_alive
      chd_kind:   # A later stroke rules out CHD death.
        score: 0.02 * age + 0.4 * black - 100 * (stroke and to_stroke >= to_chd)::int
        among: complete and chd and to_chd <= 3651
        levels: [revascularization, mi, arrest, death]
        counts: [155, 205, 21, 49]
      chd_type: case when chd then chd_kind else 'none' end
      fatal_stroke: stroke and person % 8 = 0 and not (chd and to_chd >= to_stroke)
      death_type: case when chd_type = 'death' then 1 when fatal_stroke then 2 when to_death = days_alive then 5 end
      end_day: case death_type when 1 then to_chd when 2 then to_stroke + 1 else days_alive end
      at_exam_2: {score: 100 * (end_day > 900)::int, among: in_stroke_study, count: 3868}
      health_at_2: {score: 1.5 * health, among: in_stroke_study and at_exam_2, levels: [1, 2, 3, 4, 5], counts: *health}
      has_events: gap <> 'follow_up_and_blood'   # The others' rows of events are blank.

identifier: {dbGaP_Subject_ID: 300000 + person, sidno: 10000 + person}
dbgap:
  study: phs000209.v13.p3
  consent:
    c0: {label: NOT-IN-EXTRACT, where: not in_extract}
    c1: {label: HMB, where: in_extract and commercial_use}
    c2: {label: HMB-NPU, where: in_extract and not commercial_use}
tables:
  pht001116.v10.MESA_Exam1Main:
    columns:
      age1c: age
      gender1: male
      race1c: case race when 'white' then 1 when 'chinese' then 2 when 'black' then 3 else 4 end
      educ1: case education when 1 then person % 3 when 2 then 3 when 3 then 4 + person % 3 when 4 then 7 + person % 2 end
      cig1c: case smoker when 1 then 2 when 0 then person % 2 end
      dm031c: case diabetes when 1 then 2 + sign(person % 4) when 0 then (person % 6 = 0)::int end
      chol1: cholesterol
      hdl1: hdl
      sbp1c: sbp
      htnmed1c: bp_treatment
      afib1c: 0
      claud1t: claudication
      agatpm1c: calcium
      pmi1: case when family_history and person % 5 > 0 then 1 when person % 30 = 0 then 9 else 0 end
      shrtatt1: case when family_history and person % 5 < 2 then 1 when person % 12 = 0 then 8 else 0 end
      chrtatt1: case when family_history and person % 40 = 1 then 1 when person % 7 = 0 then 8 else 0 end
      bmi1c: bmi
      creatin1: creatinine
      sttn1c: lipid_treatment * sign(person % 10)
      lipid1c: lipid_treatment
  pht001118.v8.MESA_Exam2Main:
    where: at_exam_2
    columns: {e12dyc: 480 + person % 300, genhel2: health_at_2}
  pht001217.v5.MESA_MesaAfibEvents:
    where: followed
    columns: {afib: person % 25 = 0, afibtt: case when person % 25 = 0 then ceil(end_day / 2) else end_day end}
  pht001123.v7.MESA_ThruYear2011Events:
    - where: has_events
      columns:
        prebase: "''"
        fuptt: end_day
        mi: chd_type = 'mi'
        mitt: case when chd_type = 'mi' then to_chd else end_day end
        strk: stroke
        strktt: case when stroke then to_stroke else end_day end
        strktype: case when stroke then (case when person % 7 = 0 then 2 else 4 end) end
        dth: death_type is not null
        dthtt: end_day
        dthtype: death_type
        chdh: chd_type in ('mi', 'arrest', 'death')
        chdhtt: case when chd_type in ('mi', 'arrest', 'death') then to_chd else end_day end
        chda: chd
        chdatt: case when chd then to_chd else end_day end
    - {where: not has_events, columns: {prebase: "''"}}
