# With no optional input this is the base model, with one it is that input's model, and with more it is the
# full model. The numbers come from two MIT-licensed packages, not from the AHA's own code.
format: 1
label: PREVENT coronary disease, 30 years
citation: Khan SS et al. Circulation 2024;149:430. doi:10.1161/CIRCULATIONAHA.123.067626
outcome: First myocardial infarction or coronary death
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
      intercept: -2.733866
      coefficients:
        age_c: 0.4912423
        age_c^2: -0.0917078
        non_hdl_c: 0.1878256
        hdl_c: -0.2035703
        sbp_low: -0.0030222
        sbp_high: 0.3111757
        diabetes: 0.6803247
        smoker: 0.3215313
        egfr_low: 0.1252615
        egfr_high: 0.0414579
        bp_treatment: 0.1561303
        statin: 0.0384138
        bp_treatment * sbp_high: -0.0795531
        statin * non_hdl_c: 0.0635262
        age_c * non_hdl_c: -0.0637665
        age_c * hdl_c: 0.0474074
        age_c * sbp_high: -0.0876484
        age_c * diabetes: -0.2803099
        age_c * smoker: -0.1513626
        age_c * egfr_low: -0.1130454
    - where: sex = 'male' and extras = 0
      form: logistic
      intercept: -2.376762
      coefficients:
        age_c: 0.4171209
        age_c^2: -0.0949994
        non_hdl_c: 0.2651913
        hdl_c: -0.1879446
        sbp_low: -0.0971746
        sbp_high: 0.258931
        diabetes: 0.4956463
        smoker: 0.1728844
        egfr_low: -0.0091955
        egfr_high: 0.0578155
        bp_treatment: 0.0939196
        statin: 0.0508921
        bp_treatment * sbp_high: -0.0486024
        statin * non_hdl_c: 0.0669478
        age_c * non_hdl_c: -0.0533361
        age_c * hdl_c: 0.0461425
        age_c * sbp_high: -0.0812234
        age_c * diabetes: -0.216315
        age_c * smoker: -0.1749197
        age_c * egfr_low: -0.0241467
    - where: sex = 'female' and extras > 1
      form: logistic
      intercept: -3.099189
      coefficients:
        age_c: 0.47488
        age_c^2: -0.0950733
        non_hdl_c: 0.1472475
        hdl_c: -0.1993519
        sbp_low: 0.085684
        sbp_high: 0.2781393
        diabetes: 0.3939798
        smoker: 0.2832155
        egfr_low: 0.0585928
        egfr_high: 0.0452655
        bp_treatment: 0.1634427
        statin: 0.0242915
        bp_treatment * sbp_high: -0.0836302
        statin * non_hdl_c: 0.0714966
        age_c * non_hdl_c: -0.0586624
        age_c * hdl_c: 0.0469044
        age_c * sbp_high: -0.0777709
        age_c * diabetes: -0.2216709
        age_c * smoker: -0.1092446
        age_c * egfr_low: -0.0992136
        sdi_4_to_6: 0.1325148
        sdi_7_to_10: 0.1837377
        sdi is null: 0.1285162
        ln_uacr: 0.0827556
        uacr is null: 0.0116095
        hba1c_c * diabetes: 0.1200107
        hba1c_c * (1 - diabetes): 0.1162423
        hba1c is null: 0.0378343
    - where: sex = 'male' and extras > 1
      form: logistic
      intercept: -2.643083
      coefficients:
        age_c: 0.3858298
        age_c^2: -0.0994131
        non_hdl_c: 0.2479637
        hdl_c: -0.1913328
        sbp_low: -0.1837089
        sbp_high: 0.2417551
        diabetes: 0.3599971
        smoker: 0.1581048
        egfr_low: -0.0707959
        egfr_high: 0.054403
        bp_treatment: 0.0539143
        statin: 0.0214637
        bp_treatment * sbp_high: -0.0603516
        statin * non_hdl_c: 0.0616356
        age_c * non_hdl_c: -0.0517511
        age_c * hdl_c: 0.0506964
        age_c * sbp_high: -0.0754965
        age_c * diabetes: -0.1773555
        age_c * smoker: -0.1355626
        age_c * egfr_low: -0.007771
        sdi_4_to_6: 0.0213662
        sdi_7_to_10: 0.1468633
        sdi is null: 0.0369637
        ln_uacr: 0.0548478
        uacr is null: 0.0362993
        hba1c_c * diabetes: 0.0656365
        hba1c_c * (1 - diabetes): 0.0621508
        hba1c is null: 0.0457156
    - where: sex = 'female' and uacr is not null
      form: logistic
      intercept: -2.958872
      coefficients:
        age_c: 0.4898341
        age_c^2: -0.0926865
        non_hdl_c: 0.1833508
        hdl_c: -0.201611
        sbp_low: 0.0091108
        sbp_high: 0.2981863
        diabetes: 0.6378172
        smoker: 0.3162011
        egfr_low: 0.0561023
        egfr_high: 0.0412012
        bp_treatment: 0.1482267
        statin: 0.0374798
        bp_treatment * sbp_high: -0.0857793
        statin * non_hdl_c: 0.0509371
        age_c * non_hdl_c: -0.0599687
        age_c * hdl_c: 0.0481562
        age_c * sbp_high: -0.0829556
        age_c * diabetes: -0.2759708
        age_c * smoker: -0.1535672
        age_c * egfr_low: -0.0957183
        ln_uacr: 0.0979522
        uacr is null: 0.0128614
    - where: sex = 'male' and uacr is not null
      form: logistic
      intercept: -2.505263
      coefficients:
        age_c: 0.420671
        age_c^2: -0.0959158
        non_hdl_c: 0.2588159
        hdl_c: -0.1879718
        sbp_low: -0.0865129
        sbp_high: 0.2477111
        diabetes: 0.4587997
        smoker: 0.1677282
        egfr_low: -0.0654866
        egfr_high: 0.0537308
        bp_treatment: 0.0861796
        statin: 0.0482722
        bp_treatment * sbp_high: -0.0537927
        statin * non_hdl_c: 0.0580566
        age_c * non_hdl_c: -0.0520054
        age_c * hdl_c: 0.047197
        age_c * sbp_high: -0.0783965
        age_c * diabetes: -0.2085875
        age_c * smoker: -0.1733514
        age_c * egfr_low: -0.0129715
        ln_uacr: 0.0609433
        uacr is null: 0.0324875
    - where: sex = 'female' and hba1c is not null
      form: logistic
      intercept: -2.802642
      coefficients:
        age_c: 0.4853187
        age_c^2: -0.0929654
        non_hdl_c: 0.1733152
        hdl_c: -0.1929452
        sbp_low: 0.0092228
        sbp_high: 0.298244
        diabetes: 0.4210289
        smoker: 0.3254237
        egfr_low: 0.1183472
        egfr_high: 0.0462805
        bp_treatment: 0.1565331
        statin: 0.033512
        bp_treatment * sbp_high: -0.0866143
        statin * non_hdl_c: 0.0468497
        age_c * non_hdl_c: -0.0564555
        age_c * hdl_c: 0.0481034
        age_c * sbp_high: -0.0819801
        age_c * diabetes: -0.2264933
        age_c * smoker: -0.153584
        age_c * egfr_low: -0.1122738
        hba1c_c * diabetes: 0.134395
        hba1c_c * (1 - diabetes): 0.1270458
        hba1c is null: 0.0374905
    - where: sex = 'male' and hba1c is not null
      form: logistic
      intercept: -2.48433
      coefficients:
        age_c: 0.3944508
        age_c^2: -0.0956857
        non_hdl_c: 0.2519365
        hdl_c: -0.181881
        sbp_low: -0.0829203
        sbp_high: 0.2534596
        diabetes: 0.3298202
        smoker: 0.1773379
        egfr_low: -0.0059506
        egfr_high: 0.0625623
        bp_treatment: 0.0960268
        statin: 0.0489115
        bp_treatment * sbp_high: -0.050231
        statin * non_hdl_c: 0.0573554
        age_c * non_hdl_c: -0.0498819
        age_c * hdl_c: 0.0479144
        age_c * sbp_high: -0.0796665
        age_c * diabetes: -0.1822839
        age_c * smoker: -0.1744951
        age_c * egfr_low: -0.0259456
        hba1c_c * diabetes: 0.0695636
        hba1c_c * (1 - diabetes): 0.0707541
        hba1c is null: 0.0491596
    - where: sex = 'female' and sdi is not null
      form: logistic
      intercept: -2.860998
      coefficients:
        age_c: 0.4784682
        age_c^2: -0.0949639
        non_hdl_c: 0.1674501
        hdl_c: -0.2114148
        sbp_low: 0.0615055
        sbp_high: 0.3002582
        diabetes: 0.6732723
        smoker: 0.2797966
        egfr_low: 0.1137308
        egfr_high: 0.042602
        bp_treatment: 0.1694184
        statin: 0.0340437
        bp_treatment * sbp_high: -0.0699033
        statin * non_hdl_c: 0.0981533
        age_c * non_hdl_c: -0.0686288
        age_c * hdl_c: 0.0453879
        age_c * sbp_high: -0.0871571
        age_c * diabetes: -0.2814693
        age_c * smoker: -0.1043265
        age_c * egfr_low: -0.1106839
        sdi_4_to_6: 0.1382642
        sdi_7_to_10: 0.1991519
        sdi is null: 0.1338539
    - where: sex = 'male' and sdi is not null
      form: logistic
      intercept: -2.459219
      coefficients:
        age_c: 0.3865174
        age_c^2: -0.0992772
        non_hdl_c: 0.2645934
        hdl_c: -0.1979722
        sbp_low: -0.2006683
        sbp_high: 0.253011
        diabetes: 0.5076949
        smoker: 0.1515368
        egfr_low: -0.0358612
        egfr_high: 0.0544152
        bp_treatment: 0.0561007
        statin: 0.0267945
        bp_treatment * sbp_high: -0.0526596
        statin * non_hdl_c: 0.0780779
        age_c * non_hdl_c: -0.056841
        age_c * hdl_c: 0.0482751
        age_c * sbp_high: -0.079012
        age_c * diabetes: -0.2168168
        age_c * smoker: -0.1342293
        age_c * egfr_low: -0.0099119
        sdi_4_to_6: 0.025501
        sdi_7_to_10: 0.1560926
        sdi is null: 0.0400473
