# With no optional input this is the base model, with one it is that input's model, and with more it is the
# full model. The numbers come from two MIT-licensed packages, not from the AHA's own code.
format: 1
label: PREVENT stroke
citation: Khan SS et al. Circulation 2024;149:430. doi:10.1161/CIRCULATIONAHA.123.067626
outcome: First stroke
horizon: 10
verification: >-
  High. Every coefficient agrees between the R packages preventr and PooledCohort, whose worked examples
  match.
inputs:
  age: {range: [30, 79]}
  sex: {}
  total_cholesterol: {range: [130, 320]}
  hdl: {range: [20, 100]}
  sbp: {range: [90, 200]}
  bp_treatment: {}
  statin: {}
  smoker: {}
  diabetes: {}
  egfr: {range: [15, 140]}
  uacr: {range: [0.1, 25000], optional: true}
  hba1c: {range: [3, 15], optional: true}
  sdi: {range: [1, 10], optional: true}
formula:
  where: coalesce(hdl < total_cholesterol, true)
  form: strata
  define:
    age_c: (age - 55) / 10
    non_hdl_c: (total_cholesterol - hdl) * 0.02586 - 3.5
    hdl_c: (hdl * 0.02586 - 1.3) / 0.3
    sbp_low: (least(sbp, 110) - 110) / 20
    sbp_high: (greatest(sbp, 110) - 130) / 20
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
      intercept: -4.409199
      coefficients:
        age_c: 0.6907849
        non_hdl_c: 0.0534279
        hdl_c: -0.1055109
        sbp_low: -0.113078
        sbp_high: 0.3665217
        diabetes: 0.8013721
        smoker: 0.4187039
        egfr_low: 0.4539767
        egfr_high: 0.0515087
        bp_treatment: 0.2494624
        statin: -0.0798829
        bp_treatment * sbp_high: -0.0079039
        statin * non_hdl_c: 0.0833101
        age_c * non_hdl_c: -0.0409242
        age_c * hdl_c: 0.016994
        age_c * sbp_high: -0.1191213
        age_c * diabetes: -0.2480549
        age_c * smoker: -0.0998063
        age_c * egfr_low: -0.1759075
    - where: sex = 'male' and extras = 0
      form: logistic
      intercept: -4.20881
      coefficients:
        age_c: 0.722513
        non_hdl_c: 0.0263348
        hdl_c: -0.0248959
        sbp_low: -0.268104
        sbp_high: 0.3474634
        diabetes: 0.684699
        smoker: 0.3874844
        egfr_low: 0.3877827
        egfr_high: 0.0201965
        bp_treatment: 0.232963
        statin: -0.1178935
        bp_treatment * sbp_high: 0.0120926
        statin * non_hdl_c: 0.155739
        age_c * non_hdl_c: 0.0141928
        age_c * hdl_c: -0.0111745
        age_c * sbp_high: -0.1155391
        age_c * diabetes: -0.2123743
        age_c * smoker: -0.0824133
        age_c * egfr_low: -0.180789
    - where: sex = 'female' and extras > 1
      form: logistic
      intercept: -4.800802
      coefficients:
        age_c: 0.6848394
        non_hdl_c: 0.0327248
        hdl_c: -0.0957615
        sbp_low: -0.07474
        sbp_high: 0.3237856
        diabetes: 0.4441471
        smoker: 0.3636951
        egfr_low: 0.3629529
        egfr_high: 0.0603154
        bp_treatment: 0.225342
        statin: -0.0885632
        bp_treatment * sbp_high: -0.0161592
        statin * non_hdl_c: 0.0727068
        age_c * non_hdl_c: -0.0389022
        age_c * hdl_c: 0.0141743
        age_c * sbp_high: -0.1121459
        age_c * diabetes: -0.2089706
        age_c * smoker: -0.0703397
        age_c * egfr_low: -0.1605001
        sdi_4_to_6: 0.1064527
        sdi_7_to_10: 0.2095741
        sdi is null: 0.140274
        ln_uacr: 0.1285363
        uacr is null: -0.0243528
        hba1c_c * diabetes: 0.089734
        hba1c_c * (1 - diabetes): 0.135479
        hba1c is null: -0.0158448
    - where: sex = 'male' and extras > 1
      form: logistic
      intercept: -4.683048
      coefficients:
        age_c: 0.7182761
        non_hdl_c: 0.0008864
        hdl_c: -0.0220683
        sbp_low: -0.2719759
        sbp_high: 0.319957
        diabetes: 0.2728292
        smoker: 0.3426763
        egfr_low: 0.2907134
        egfr_high: 0.0186548
        bp_treatment: 0.240036
        statin: -0.1218938
        bp_treatment * sbp_high: 0.0042588
        statin * non_hdl_c: 0.1412729
        age_c * non_hdl_c: 0.0275883
        age_c * hdl_c: -0.0079987
        age_c * sbp_high: -0.1121897
        age_c * diabetes: -0.1446989
        age_c * smoker: -0.0580327
        age_c * egfr_low: -0.1820914
        sdi_4_to_6: 0.0797728
        sdi_7_to_10: 0.3204988
        sdi is null: 0.1892707
        ln_uacr: 0.1404936
        uacr is null: 0.0536898
        hba1c_c * diabetes: 0.0868309
        hba1c_c * (1 - diabetes): 0.1187536
        hba1c is null: -0.060318
    - where: sex = 'female' and uacr is not null
      form: logistic
      intercept: -4.722218
      coefficients:
        age_c: 0.6930839
        non_hdl_c: 0.0497817
        hdl_c: -0.1036238
        sbp_low: -0.1018981
        sbp_high: 0.3513877
        diabetes: 0.7371897
        smoker: 0.4124697
        egfr_low: 0.3574419
        egfr_high: 0.0505453
        bp_treatment: 0.2339584
        statin: -0.0828306
        bp_treatment * sbp_high: -0.0134372
        statin * non_hdl_c: 0.073392
        age_c * non_hdl_c: -0.0378598
        age_c * hdl_c: 0.0169872
        age_c * sbp_high: -0.1157191
        age_c * diabetes: -0.2469561
        age_c * smoker: -0.1014342
        age_c * egfr_low: -0.155055
        ln_uacr: 0.140267
        uacr is null: -0.0282752
    - where: sex = 'male' and uacr is not null
      form: logistic
      intercept: -4.594023
      coefficients:
        age_c: 0.7318016
        non_hdl_c: 0.0213625
        hdl_c: -0.025297
        sbp_low: -0.2574602
        sbp_high: 0.3284184
        diabetes: 0.6166399
        smoker: 0.3835512
        egfr_low: 0.2677033
        egfr_high: 0.0139698
        bp_treatment: 0.213571
        statin: -0.1219907
        bp_treatment * sbp_high: 0.0038137
        statin * non_hdl_c: 0.1454254
        age_c * non_hdl_c: 0.0165197
        age_c * hdl_c: -0.010184
        age_c * sbp_high: -0.1131545
        age_c * diabetes: -0.2081075
        age_c * smoker: -0.0804025
        age_c * egfr_low: -0.1617206
        ln_uacr: 0.1624239
        uacr is null: 0.0412377
    - where: sex = 'female' and hba1c is not null
      form: logistic
      intercept: -4.396448
      coefficients:
        age_c: 0.6854957
        non_hdl_c: 0.043261
        hdl_c: -0.0983793
        sbp_low: -0.1017197
        sbp_high: 0.3565955
        diabetes: 0.4609555
        smoker: 0.4198301
        egfr_low: 0.4436518
        egfr_high: 0.0544989
        bp_treatment: 0.2493831
        statin: -0.0859775
        bp_treatment * sbp_high: -0.0114564
        statin * non_hdl_c: 0.0689079
        age_c * non_hdl_c: -0.036013
        age_c * hdl_c: 0.0171809
        age_c * sbp_high: -0.115679
        age_c * diabetes: -0.2025816
        age_c * smoker: -0.1003882
        age_c * egfr_low: -0.1760082
        hba1c_c * diabetes: 0.0929695
        hba1c_c * (1 - diabetes): 0.1545054
        hba1c is null: -0.025509
    - where: sex = 'male' and hba1c is not null
      form: logistic
      intercept: -4.179346
      coefficients:
        age_c: 0.7244468
        non_hdl_c: 0.0134286
        hdl_c: -0.0204357
        sbp_low: -0.2506963
        sbp_high: 0.3408562
        diabetes: 0.35355
        smoker: 0.3854904
        egfr_low: 0.3869787
        egfr_high: 0.0237663
        bp_treatment: 0.236159
        statin: -0.1241976
        bp_treatment * sbp_high: 0.0095878
        statin * non_hdl_c: 0.1424174
        age_c * non_hdl_c: 0.018922
        age_c * hdl_c: -0.0093452
        age_c * sbp_high: -0.1143576
        age_c * diabetes: -0.1559808
        age_c * smoker: -0.0824194
        age_c * egfr_low: -0.1890904
        hba1c_c * diabetes: 0.1076023
        hba1c_c * (1 - diabetes): 0.1408596
        hba1c is null: -0.0470943
    - where: sex = 'female' and sdi is not null
      form: logistic
      intercept: -4.520553
      coefficients:
        age_c: 0.6883817
        non_hdl_c: 0.0468715
        hdl_c: -0.1034667
        sbp_low: -0.0975923
        sbp_high: 0.3471405
        diabetes: 0.8069261
        smoker: 0.3665732
        egfr_low: 0.452297
        egfr_high: 0.0599795
        bp_treatment: 0.2405852
        statin: -0.0793314
        bp_treatment * sbp_high: -0.0072051
        statin * non_hdl_c: 0.0939351
        age_c * non_hdl_c: -0.0462084
        age_c * hdl_c: 0.0135179
        age_c * sbp_high: -0.1185197
        age_c * diabetes: -0.2528965
        age_c * smoker: -0.0683003
        age_c * egfr_low: -0.1805488
        sdi_4_to_6: 0.1122838
        sdi_7_to_10: 0.2267393
        sdi is null: 0.148597
    - where: sex = 'male' and sdi is not null
      form: logistic
      intercept: -4.37499
      coefficients:
        age_c: 0.7163792
        non_hdl_c: 0.0167351
        hdl_c: -0.0265039
        sbp_low: -0.2920414
        sbp_high: 0.3400705
        diabetes: 0.6577977
        smoker: 0.3475259
        egfr_low: 0.381238
        egfr_high: 0.0221544
        bp_treatment: 0.2497899
        statin: -0.1131643
        bp_treatment * sbp_high: 0.0141991
        statin * non_hdl_c: 0.1614911
        age_c * non_hdl_c: 0.0216521
        age_c * hdl_c: -0.0103641
        age_c * sbp_high: -0.1149054
        age_c * diabetes: -0.1965854
        age_c * smoker: -0.0603548
        age_c * egfr_low: -0.1894784
        sdi_4_to_6: 0.0858942
        sdi_7_to_10: 0.3361503
        sdi is null: 0.1931235
