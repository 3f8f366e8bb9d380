# With no optional input this is the base model, with one it is that input's model, and with more it is the
# full model. The numbers come from two MIT-licensed packages, not from the AHA's own code.
format: 1
label: PREVENT heart failure, 30 years
citation: Khan SS et al. Circulation 2024;149:430. doi:10.1161/CIRCULATIONAHA.123.067626
outcome: First heart failure
horizon: 30
verification: >-
  High. Every coefficient agrees between the R packages preventr and PooledCohort, whose worked examples
  match.
inputs:
  age: {range: [30, 59]}
  sex: {}
  sbp: {range: [90, 200]}
  bp_treatment: {}
  smoker: {}
  diabetes: {}
  bmi: {range: [18.5, 39.9]}
  egfr: {range: [15, 140]}
  uacr: {range: [0.1, 25000], optional: true}
  hba1c: {range: [3, 15], optional: true}
  sdi: {range: [1, 10], optional: true}
formula:
  form: strata
  define:
    age_c: (age - 55) / 10
    sbp_low: (least(sbp, 110) - 110) / 20
    sbp_high: (greatest(sbp, 110) - 130) / 20
    bmi_low: (least(bmi, 30) - 25) / 5
    bmi_high: (greatest(bmi, 30) - 30) / 5
    egfr_low: (60 - least(egfr, 60)) / 15
    egfr_high: (90 - greatest(egfr, 60)) / 15
    hba1c_c: coalesce(hba1c - 5.3, 0)
    ln_uacr: case when uacr is null then 0 else ln(uacr) end
    sdi_4_to_6: coalesce(sdi >= 4 and sdi < 7, false)
    sdi_7_to_10: coalesce(sdi >= 7, false)
    extras: (uacr is not null)::int + (hba1c is not null)::int + (sdi is not null)::int
  strata:
    - where: sex = 'female' and extras = 0
      form: logistic
      intercept: -2.205379
      coefficients:
        age_c: 0.6254374
        age_c^2: -0.0983038
        sbp_low: -0.3919241
        sbp_high: 0.3142295
        diabetes: 0.8330787
        smoker: 0.3438651
        bmi_low: 0.0594874
        bmi_high: 0.2525536
        egfr_low: 0.2981642
        egfr_high: 0.0667159
        bp_treatment: 0.333921
        bp_treatment * sbp_high: -0.0893177
        age_c * sbp_high: -0.0974299
        age_c * diabetes: -0.404855
        age_c * smoker: -0.1982991
        age_c * bmi_high: -0.0035619
        age_c * egfr_low: -0.1564215
    - where: sex = 'male' and extras = 0
      form: logistic
      intercept: -1.95751
      coefficients:
        age_c: 0.5681541
        age_c^2: -0.1048388
        sbp_low: -0.4761564
        sbp_high: 0.30324
        diabetes: 0.6840338
        smoker: 0.2656273
        bmi_low: 0.0833107
        bmi_high: 0.26999
        egfr_low: 0.2541805
        egfr_high: 0.0638923
        bp_treatment: 0.2583631
        bp_treatment * sbp_high: -0.0391938
        age_c * sbp_high: -0.1269124
        age_c * diabetes: -0.3273572
        age_c * smoker: -0.2043019
        age_c * bmi_high: -0.0182831
        age_c * egfr_low: -0.1342618
    - where: sex = 'female' and extras > 1
      form: logistic
      intercept: -2.642208
      coefficients:
        age_c: 0.5927507
        age_c^2: -0.1028754
        sbp_low: -0.3593781
        sbp_high: 0.2628556
        diabetes: 0.5113472
        smoker: 0.347344
        bmi_low: 0.0564656
        bmi_high: 0.2363857
        egfr_low: 0.1971295
        egfr_high: 0.0735227
        bp_treatment: 0.3219386
        bp_treatment * sbp_high: -0.0880321
        age_c * sbp_high: -0.0863132
        age_c * diabetes: -0.3425359
        age_c * smoker: -0.181405
        age_c * bmi_high: 0.0031285
        age_c * egfr_low: -0.1356989
        sdi_4_to_6: 0.0847634
        sdi_7_to_10: 0.18397
        sdi is null: 0.1485802
        ln_uacr: 0.1273306
        uacr is null: 0.0167008
        hba1c_c * diabetes: 0.1378342
        hba1c_c * (1 - diabetes): 0.1138832
        hba1c is null: 0.0138979
    - where: sex = 'male' and extras > 1
      form: logistic
      intercept: -2.425439
      coefficients:
        age_c: 0.5478829
        age_c^2: -0.1111928
        sbp_low: -0.4547346
        sbp_high: 0.2527602
        diabetes: 0.4385384
        smoker: 0.2397952
        bmi_low: 0.0640931
        bmi_high: 0.2643081
        egfr_low: 0.1354588
        egfr_high: 0.0570689
        bp_treatment: 0.220666
        bp_treatment * sbp_high: -0.0436769
        age_c * sbp_high: -0.1168376
        age_c * diabetes: -0.2730055
        age_c * smoker: -0.1573691
        age_c * bmi_high: -0.0174998
        age_c * egfr_low: -0.1128676
        sdi_4_to_6: 0.057746
        sdi_7_to_10: 0.2446441
        sdi is null: 0.1076782
        ln_uacr: 0.1233486
        uacr is null: 0.1274796
        hba1c_c * diabetes: 0.0985062
        hba1c_c * (1 - diabetes): 0.0804844
        hba1c is null: 0.0022806
    - where: sex = 'female' and uacr is not null
      form: logistic
      intercept: -2.538952
      coefficients:
        age_c: 0.6319513
        age_c^2: -0.1009284
        sbp_low: -0.3787175
        sbp_high: 0.2863393
        diabetes: 0.7631221
        smoker: 0.3355843
        bmi_low: 0.0677084
        bmi_high: 0.2517238
        egfr_low: 0.1940067
        egfr_high: 0.0664006
        bp_treatment: 0.3171436
        bp_treatment * sbp_high: -0.0970661
        age_c * sbp_high: -0.0896239
        age_c * diabetes: -0.400743
        age_c * smoker: -0.2042041
        age_c * bmi_high: -0.0054699
        age_c * egfr_low: -0.13602
        ln_uacr: 0.1486028
        uacr is null: 0.011608
    - where: sex = 'male' and uacr is not null
      form: logistic
      intercept: -2.314872
      coefficients:
        age_c: 0.5750236
        age_c^2: -0.1062268
        sbp_low: -0.4633994
        sbp_high: 0.2742874
        diabetes: 0.612208
        smoker: 0.2614987
        bmi_low: 0.0895459
        bmi_high: 0.2632424
        egfr_low: 0.1430472
        egfr_high: 0.0535184
        bp_treatment: 0.2417468
        bp_treatment * sbp_high: -0.0498574
        age_c * sbp_high: -0.1193827
        age_c * diabetes: -0.316651
        age_c * smoker: -0.2046122
        age_c * bmi_high: -0.0216878
        age_c * egfr_low: -0.1165637
        ln_uacr: 0.1366452
        uacr is null: 0.1078355
    - where: sex = 'female' and hba1c is not null
      form: logistic
      intercept: -2.193553
      coefficients:
        age_c: 0.6210856
        age_c^2: -0.1000972
        sbp_low: -0.3773697
        sbp_high: 0.295316
        diabetes: 0.5681692
        smoker: 0.3449139
        bmi_low: 0.0540094
        bmi_high: 0.249767
        egfr_low: 0.2875781
        egfr_high: 0.0692013
        bp_treatment: 0.3334936
        bp_treatment * sbp_high: -0.0922339
        age_c * sbp_high: -0.0907885
        age_c * diabetes: -0.3554646
        age_c * smoker: -0.2008846
        age_c * bmi_high: -0.0079611
        age_c * egfr_low: -0.156803
        hba1c_c * diabetes: 0.1448336
        hba1c_c * (1 - diabetes): 0.1277838
        hba1c is null: -0.0022589
    - where: sex = 'male' and hba1c is not null
      form: logistic
      intercept: -1.974999
      coefficients:
        age_c: 0.5703729
        age_c^2: -0.1084544
        sbp_low: -0.4471767
        sbp_high: 0.2910152
        diabetes: 0.4507242
        smoker: 0.259585
        bmi_low: 0.0850676
        bmi_high: 0.2637222
        egfr_low: 0.2454706
        egfr_high: 0.0675649
        bp_treatment: 0.2611991
        bp_treatment * sbp_high: -0.0408908
        age_c * sbp_high: -0.1241051
        age_c * diabetes: -0.2849461
        age_c * smoker: -0.2032308
        age_c * bmi_high: -0.0239714
        age_c * egfr_low: -0.138301
        hba1c_c * diabetes: 0.1101184
        hba1c_c * (1 - diabetes): 0.0949198
        hba1c is null: 0.0084192
    - where: sex = 'female' and sdi is not null
      form: logistic
      intercept: -2.317899
      coefficients:
        age_c: 0.5919097
        age_c^2: -0.1023133
        sbp_low: -0.3864727
        sbp_high: 0.301876
        diabetes: 0.8162909
        smoker: 0.3449647
        bmi_low: 0.0574975
        bmi_high: 0.2367826
        egfr_low: 0.2790347
        egfr_high: 0.0742645
        bp_treatment: 0.3352935
        bp_treatment * sbp_high: -0.0772532
        age_c * sbp_high: -0.0995144
        age_c * diabetes: -0.4000423
        age_c * smoker: -0.1770335
        age_c * bmi_high: 0.0083046
        age_c * egfr_low: -0.149585
        sdi_4_to_6: 0.0960646
        sdi_7_to_10: 0.1987543
        sdi is null: 0.1562214
    - where: sex = 'male' and sdi is not null
      form: logistic
      intercept: -2.060187
      coefficients:
        age_c: 0.5387527
        age_c^2: -0.1090333
        sbp_low: -0.4829094
        sbp_high: 0.2843569
        diabetes: 0.6827667
        smoker: 0.2406677
        bmi_low: 0.0618028
        bmi_high: 0.2705615
        egfr_low: 0.2255837
        egfr_high: 0.0653632
        bp_treatment: 0.2263243
        bp_treatment * sbp_high: -0.0316851
        age_c * sbp_high: -0.1258716
        age_c * diabetes: -0.3243709
        age_c * smoker: -0.1596172
        age_c * bmi_high: -0.0103092
        age_c * egfr_low: -0.1204785
        sdi_4_to_6: 0.0680528
        sdi_7_to_10: 0.2619865
        sdi is null: 0.1151424
