# With no optional input this is the base model, with one it is that input's model, and with more it is the
# full model. The numbers come from two MIT-licensed packages, not from the AHA's own code.
format: 1
label: PREVENT heart failure
citation: Khan SS et al. Circulation 2024;149:430. doi:10.1161/CIRCULATIONAHA.123.067626
outcome: First heart failure
horizon: 10
verification: >-
  High. Every coefficient agrees between the R packages preventr and PooledCohort, whose worked examples
  match.
inputs:
  age: {range: [30, 79]}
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
      intercept: -4.310409
      coefficients:
        age_c: 0.8998235
        sbp_low: -0.4559771
        sbp_high: 0.3576505
        diabetes: 1.038346
        smoker: 0.583916
        bmi_low: -0.0072294
        bmi_high: 0.2997706
        egfr_low: 0.7451638
        egfr_high: 0.0557087
        bp_treatment: 0.3534442
        bp_treatment * sbp_high: -0.0981511
        age_c * sbp_high: -0.0946663
        age_c * diabetes: -0.3581041
        age_c * smoker: -0.1159453
        age_c * bmi_high: -0.003878
        age_c * egfr_low: -0.1884289
    - where: sex = 'male' and extras = 0
      form: logistic
      intercept: -3.946391
      coefficients:
        age_c: 0.8972642
        sbp_low: -0.6811466
        sbp_high: 0.3634461
        diabetes: 0.923776
        smoker: 0.5023736
        bmi_low: -0.0485841
        bmi_high: 0.3726929
        egfr_low: 0.6926917
        egfr_high: 0.0251827
        bp_treatment: 0.2980922
        bp_treatment * sbp_high: -0.0497731
        age_c * sbp_high: -0.1289201
        age_c * diabetes: -0.3040924
        age_c * smoker: -0.1401688
        age_c * bmi_high: 0.0068126
        age_c * egfr_low: -0.1797778
    - where: sex = 'female' and extras > 1
      form: logistic
      intercept: -4.896524
      coefficients:
        age_c: 0.884209
        sbp_low: -0.421474
        sbp_high: 0.3002919
        diabetes: 0.6170359
        smoker: 0.5380269
        bmi_low: -0.0191335
        bmi_high: 0.2764302
        egfr_low: 0.5975847
        egfr_high: 0.0654197
        bp_treatment: 0.3313614
        bp_treatment * sbp_high: -0.1002304
        age_c * sbp_high: -0.0845363
        age_c * diabetes: -0.2989062
        age_c * smoker: -0.1111354
        age_c * bmi_high: 0.0008104
        age_c * egfr_low: -0.1666635
        sdi_4_to_6: 0.1213034
        sdi_7_to_10: 0.2314147
        sdi is null: 0.1819138
        ln_uacr: 0.1948135
        uacr is null: 0.0395368
        hba1c_c * diabetes: 0.176668
        hba1c_c * (1 - diabetes): 0.1614911
        hba1c is null: -0.0010583
    - where: sex = 'male' and extras > 1
      form: logistic
      intercept: -4.663513
      coefficients:
        age_c: 0.9095703
        sbp_low: -0.6765184
        sbp_high: 0.3111651
        diabetes: 0.5535052
        smoker: 0.4326811
        bmi_low: -0.0854286
        bmi_high: 0.3551736
        egfr_low: 0.5102245
        egfr_high: 0.015472
        bp_treatment: 0.2570964
        bp_treatment * sbp_high: -0.0591177
        age_c * sbp_high: -0.1219056
        age_c * diabetes: -0.2437577
        age_c * smoker: -0.105363
        age_c * bmi_high: 0.0037907
        age_c * egfr_low: -0.1660207
        sdi_4_to_6: 0.1106372
        sdi_7_to_10: 0.3371204
        sdi is null: 0.1694628
        ln_uacr: 0.2164607
        uacr is null: 0.1702805
        hba1c_c * diabetes: 0.148297
        hba1c_c * (1 - diabetes): 0.1234088
        hba1c is null: -0.0234637
    - where: sex = 'female' and uacr is not null
      form: logistic
      intercept: -4.841506
      coefficients:
        age_c: 0.9145975
        sbp_low: -0.4441346
        sbp_high: 0.3260323
        diabetes: 0.9611365
        smoker: 0.5755787
        bmi_low: 0.0008831
        bmi_high: 0.2988964
        egfr_low: 0.5915291
        egfr_high: 0.0556823
        bp_treatment: 0.3314097
        bp_treatment * sbp_high: -0.1078596
        age_c * sbp_high: -0.0875231
        age_c * diabetes: -0.356859
        age_c * smoker: -0.1220248
        age_c * bmi_high: -0.0053637
        age_c * egfr_low: -0.1610389
        ln_uacr: 0.2197281
        uacr is null: 0.0326667
    - where: sex = 'male' and uacr is not null
      form: logistic
      intercept: -4.556907
      coefficients:
        age_c: 0.9111795
        sbp_low: -0.6693649
        sbp_high: 0.3290082
        diabetes: 0.8377655
        smoker: 0.4978917
        bmi_low: -0.042749
        bmi_high: 0.3624165
        egfr_low: 0.5075796
        egfr_high: 0.0137716
        bp_treatment: 0.2739963
        bp_treatment * sbp_high: -0.0645712
        age_c * sbp_high: -0.1230039
        age_c * diabetes: -0.3013297
        age_c * smoker: -0.1410318
        age_c * bmi_high: 0.0021531
        age_c * egfr_low: -0.1548018
        ln_uacr: 0.2306299
        uacr is null: 0.1472194
    - where: sex = 'female' and hba1c is not null
      form: logistic
      intercept: -4.288225
      coefficients:
        age_c: 0.8997391
        sbp_low: -0.4422749
        sbp_high: 0.3378691
        diabetes: 0.681284
        smoker: 0.5886005
        bmi_low: -0.0148657
        bmi_high: 0.2958374
        egfr_low: 0.73447
        egfr_high: 0.05926
        bp_treatment: 0.3543475
        bp_treatment * sbp_high: -0.1002139
        age_c * sbp_high: -0.0878765
        age_c * diabetes: -0.303684
        age_c * smoker: -0.1178943
        age_c * bmi_high: -0.008345
        age_c * egfr_low: -0.1912183
        hba1c_c * diabetes: 0.1856442
        hba1c_c * (1 - diabetes): 0.1833083
        hba1c is null: -0.0143112
    - where: sex = 'male' and hba1c is not null
      form: logistic
      intercept: -3.961954
      coefficients:
        age_c: 0.911787
        sbp_low: -0.6568071
        sbp_high: 0.3524645
        diabetes: 0.5849752
        smoker: 0.5014014
        bmi_low: -0.0512352
        bmi_high: 0.365294
        egfr_low: 0.6892219
        egfr_high: 0.0292377
        bp_treatment: 0.3038296
        bp_treatment * sbp_high: -0.0515032
        age_c * sbp_high: -0.1262343
        age_c * diabetes: -0.2449514
        age_c * smoker: -0.1392217
        age_c * bmi_high: 0.0009592
        age_c * egfr_low: -0.1917105
        hba1c_c * diabetes: 0.1652857
        hba1c_c * (1 - diabetes): 0.1505859
        hba1c is null: -0.0113444
    - where: sex = 'female' and sdi is not null
      form: logistic
      intercept: -4.409382
      coefficients:
        age_c: 0.8819156
        sbp_low: -0.4495491
        sbp_high: 0.3457405
        diabetes: 1.02632
        smoker: 0.5371646
        bmi_low: -0.0168447
        bmi_high: 0.2805126
        egfr_low: 0.7315223
        egfr_high: 0.0651679
        bp_treatment: 0.3491487
        bp_treatment * sbp_high: -0.0890335
        age_c * sbp_high: -0.0971028
        age_c * diabetes: -0.3528078
        age_c * smoker: -0.106216
        age_c * bmi_high: 0.0064998
        age_c * egfr_low: -0.1899413
        sdi_4_to_6: 0.1343318
        sdi_7_to_10: 0.2496522
        sdi is null: 0.1915023
    - where: sex = 'male' and sdi is not null
      form: logistic
      intercept: -4.058977
      coefficients:
        age_c: 0.894179
        sbp_low: -0.7067398
        sbp_high: 0.350241
        diabetes: 0.9252453
        smoker: 0.4364765
        bmi_low: -0.0866297
        bmi_high: 0.3706765
        egfr_low: 0.6696768
        egfr_high: 0.0237374
        bp_treatment: 0.2688352
        bp_treatment * sbp_high: -0.0434892
        age_c * sbp_high: -0.1297155
        age_c * diabetes: -0.299086
        age_c * smoker: -0.1079522
        age_c * bmi_high: 0.0130483
        age_c * egfr_low: -0.1797791
        sdi_4_to_6: 0.1235632
        sdi_7_to_10: 0.3592212
        sdi is null: 0.17924
