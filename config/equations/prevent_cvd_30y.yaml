# With no optional input this is the base model, with one it is that input's model, and with more it is the
# full model. The numbers come from two MIT-licensed packages, not from the AHA's own code.
format: 1
label: PREVENT total CVD, 30 years
citation: Khan SS et al. Circulation 2024;149:430. doi:10.1161/CIRCULATIONAHA.123.067626
outcome: First myocardial infarction, coronary death, stroke or heart failure
horizon: 30
verification: >-
  High. Every coefficient agrees between the R packages preventr and PooledCohort, whose worked examples
  match.
inputs:
  age: {range: [30, 59]}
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
      intercept: -1.318827
      coefficients:
        age_c: 0.5503079
        age_c^2: -0.0928369
        non_hdl_c: 0.0409794
        hdl_c: -0.1663306
        sbp_low: -0.1628654
        sbp_high: 0.3299505
        diabetes: 0.6793894
        smoker: 0.3196112
        egfr_low: 0.1857101
        egfr_high: 0.0553528
        bp_treatment: 0.2894
        statin: -0.075688
        bp_treatment * sbp_high: -0.056367
        statin * non_hdl_c: 0.1071019
        age_c * non_hdl_c: -0.0751438
        age_c * hdl_c: 0.0301786
        age_c * sbp_high: -0.0998776
        age_c * diabetes: -0.3206166
        age_c * smoker: -0.1607862
        age_c * egfr_low: -0.1450788
    - where: sex = 'male' and extras = 0
      form: logistic
      intercept: -1.148204
      coefficients:
        age_c: 0.4627309
        age_c^2: -0.0984281
        non_hdl_c: 0.0836088
        hdl_c: -0.1029824
        sbp_low: -0.2140352
        sbp_high: 0.2904325
        diabetes: 0.5331276
        smoker: 0.2141914
        egfr_low: 0.1155556
        egfr_high: 0.0603775
        bp_treatment: 0.232714
        statin: -0.0272112
        bp_treatment * sbp_high: -0.0384488
        statin * non_hdl_c: 0.134192
        age_c * non_hdl_c: -0.0511759
        age_c * hdl_c: 0.0165865
        age_c * sbp_high: -0.1101437
        age_c * diabetes: -0.2585943
        age_c * smoker: -0.1566406
        age_c * egfr_low: -0.1166776
    - where: sex = 'female' and extras > 1
      form: logistic
      intercept: -1.748475
      coefficients:
        age_c: 0.5073749
        age_c^2: -0.0981751
        non_hdl_c: 0.0162303
        hdl_c: -0.1617147
        sbp_low: -0.1111241
        sbp_high: 0.282946
        diabetes: 0.4004069
        smoker: 0.2918701
        egfr_low: 0.1017102
        egfr_high: 0.0622643
        bp_treatment: 0.2872416
        statin: -0.0768135
        bp_treatment * sbp_high: -0.0557282
        statin * non_hdl_c: 0.0917585
        age_c * non_hdl_c: -0.0679131
        age_c * hdl_c: 0.029076
        age_c * sbp_high: -0.0907755
        age_c * diabetes: -0.2702118
        age_c * smoker: -0.1373216
        age_c * egfr_low: -0.1255864
        sdi_4_to_6: 0.1067741
        sdi_7_to_10: 0.1853138
        sdi is null: 0.1567115
        ln_uacr: 0.1028065
        uacr is null: -0.0006181
        hba1c_c * diabetes: 0.0925285
        hba1c_c * (1 - diabetes): 0.0975598
        hba1c is null: 0.0101713
    - where: sex = 'male' and extras > 1
      form: logistic
      intercept: -1.504558
      coefficients:
        age_c: 0.4427595
        age_c^2: -0.1064108
        non_hdl_c: 0.0629381
        hdl_c: -0.1015427
        sbp_low: -0.2542326
        sbp_high: 0.2549679
        diabetes: 0.333835
        smoker: 0.1873833
        egfr_low: 0.0246102
        egfr_high: 0.0552014
        bp_treatment: 0.1979729
        statin: -0.0407714
        bp_treatment * sbp_high: -0.0365522
        statin * non_hdl_c: 0.1232822
        age_c * non_hdl_c: -0.0441334
        age_c * hdl_c: 0.0177865
        age_c * sbp_high: -0.1046657
        age_c * diabetes: -0.2116113
        age_c * smoker: -0.1277905
        age_c * egfr_low: -0.0955922
        sdi_4_to_6: 0.0256704
        sdi_7_to_10: 0.1887637
        sdi is null: 0.089241
        ln_uacr: 0.0894596
        uacr is null: 0.0710124
        hba1c_c * diabetes: 0.0676202
        hba1c_c * (1 - diabetes): 0.063409
        hba1c is null: 0.0038783
    - where: sex = 'female' and uacr is not null
      form: logistic
      intercept: -1.583738
      coefficients:
        age_c: 0.5491768
        age_c^2: -0.0937311
        non_hdl_c: 0.0359847
        hdl_c: -0.1642965
        sbp_low: -0.1483404
        sbp_high: 0.313353
        diabetes: 0.6253766
        smoker: 0.3147172
        egfr_low: 0.1094663
        egfr_high: 0.0550705
        bp_treatment: 0.2782433
        statin: -0.0786239
        bp_treatment * sbp_high: -0.0628947
        statin * non_hdl_c: 0.093204
        age_c * non_hdl_c: -0.0710685
        age_c * hdl_c: 0.0306363
        age_c * sbp_high: -0.0951455
        age_c * diabetes: -0.3168231
        age_c * smoker: -0.1636391
        age_c * egfr_low: -0.1265483
        ln_uacr: 0.1142251
        uacr is null: -0.0055863
    - where: sex = 'male' and uacr is not null
      form: logistic
      intercept: -1.398727
      coefficients:
        age_c: 0.464491
        age_c^2: -0.0998895
        non_hdl_c: 0.0757606
        hdl_c: -0.1031778
        sbp_low: -0.1990714
        sbp_high: 0.2715816
        diabetes: 0.4754637
        smoker: 0.2069672
        egfr_low: 0.0331103
        egfr_high: 0.0540474
        bp_treatment: 0.2189911
        statin: -0.0331044
        bp_treatment * sbp_high: -0.04534
        statin * non_hdl_c: 0.1214535
        age_c * non_hdl_c: -0.0483995
        age_c * hdl_c: 0.0178997
        age_c * sbp_high: -0.1059324
        age_c * diabetes: -0.2492861
        age_c * smoker: -0.1561543
        age_c * egfr_low: -0.1012429
        ln_uacr: 0.1007571
        uacr is null: 0.0572456
    - where: sex = 'female' and hba1c is not null
      form: logistic
      intercept: -1.341059
      coefficients:
        age_c: 0.5343493
        age_c^2: -0.0952314
        non_hdl_c: 0.0298124
        hdl_c: -0.1578451
        sbp_low: -0.1504488
        sbp_high: 0.3173368
        diabetes: 0.4314738
        smoker: 0.3209399
        egfr_low: 0.1771435
        egfr_high: 0.0582828
        bp_treatment: 0.2888947
        statin: -0.0795886
        bp_treatment * sbp_high: -0.0600438
        statin * non_hdl_c: 0.0920598
        age_c * non_hdl_c: -0.0696108
        age_c * hdl_c: 0.0308807
        age_c * sbp_high: -0.0954051
        age_c * diabetes: -0.2763408
        age_c * smoker: -0.1623944
        age_c * egfr_low: -0.1430514
        hba1c_c * diabetes: 0.0940543
        hba1c_c * (1 - diabetes): 0.1116486
        hba1c is null: -0.0024798
    - where: sex = 'male' and hba1c is not null
      form: logistic
      intercept: -1.180767
      coefficients:
        age_c: 0.4519873
        age_c^2: -0.101624
        non_hdl_c: 0.0700456
        hdl_c: -0.0968005
        sbp_low: -0.1923527
        sbp_high: 0.2827043
        diabetes: 0.3417152
        smoker: 0.2105272
        egfr_low: 0.1113291
        egfr_high: 0.0640135
        bp_treatment: 0.2334248
        statin: -0.0299421
        bp_treatment * sbp_high: -0.0393204
        statin * non_hdl_c: 0.1228854
        age_c * non_hdl_c: -0.0463737
        age_c * hdl_c: 0.0184599
        age_c * sbp_high: -0.1085744
        age_c * diabetes: -0.2208049
        age_c * smoker: -0.1577978
        age_c * egfr_low: -0.1179375
        hba1c_c * diabetes: 0.0768169
        hba1c_c * (1 - diabetes): 0.0777295
        hba1c is null: 0.0092204
    - where: sex = 'female' and sdi is not null
      form: logistic
      intercept: -1.493211
      coefficients:
        age_c: 0.5124233
        age_c^2: -0.0978159
        non_hdl_c: 0.0322131
        hdl_c: -0.1717884
        sbp_low: -0.1364536
        sbp_high: 0.3074443
        diabetes: 0.6709275
        smoker: 0.2897728
        egfr_low: 0.1670658
        egfr_high: 0.0618439
        bp_treatment: 0.2969806
        statin: -0.0665514
        bp_treatment * sbp_high: -0.0458917
        statin * non_hdl_c: 0.1168505
        age_c * non_hdl_c: -0.0770419
        age_c * hdl_c: 0.027634
        age_c * sbp_high: -0.0992045
        age_c * diabetes: -0.3208137
        age_c * smoker: -0.134847
        age_c * egfr_low: -0.1399842
        sdi_4_to_6: 0.1129725
        sdi_7_to_10: 0.1975843
        sdi is null: 0.1627381
    - where: sex = 'male' and sdi is not null
      form: logistic
      intercept: -1.251031
      coefficients:
        age_c: 0.437377
        age_c^2: -0.104443
        non_hdl_c: 0.0812573
        hdl_c: -0.1069199
        sbp_low: -0.2786727
        sbp_high: 0.2729256
        diabetes: 0.5279006
        smoker: 0.1878949
        egfr_low: 0.0866569
        egfr_high: 0.0594948
        bp_treatment: 0.2028246
        statin: -0.0308404
        bp_treatment * sbp_high: -0.0283679
        statin * non_hdl_c: 0.1439353
        age_c * non_hdl_c: -0.0510854
        age_c * hdl_c: 0.0150236
        age_c * sbp_high: -0.1095448
        age_c * diabetes: -0.2561109
        age_c * smoker: -0.1282945
        age_c * egfr_low: -0.1011023
        sdi_4_to_6: 0.0314626
        sdi_7_to_10: 0.2003953
        sdi is null: 0.0927451
