# `coronary` and `stroke` are log cumulative hazards. Each region rescales them, and the two risks are combined as if
# they were independent. The scales are those for 2017.
format: 1
label: WHO 2019
citation: WHO CVD Risk Chart Working Group. Lancet Glob Health 2019;7:e1332
outcome: Myocardial infarction, coronary death or stroke
horizon: 10
verification: >-
  High for Tropical Latin America, where test values from the printed chart match. The other regions' scales come
  from the authors' Stata program alone.
inputs:
  age: {range: [40, 74]}
  sex: {}
  smoker: {}
  sbp: {}
  total_cholesterol: {}
  diabetes: {}
  region:
    levels:
      [andean_latin_america, australasia, caribbean, central_asia, central_europe, central_latin_america,
       central_sub_saharan_africa, east_asia, eastern_europe, eastern_sub_saharan_africa,
       high_income_asia_pacific, high_income_north_america, north_africa_and_middle_east, oceania, south_asia,
       southeast_asia, southern_latin_america, southern_sub_saharan_africa, tropical_latin_america,
       western_europe, western_sub_saharan_africa]
formula:
  form: strata
  define:
    years: age - 60
    pressure: sbp - 120
    total: total_cholesterol / 38.67 - 6
  strata:
    - where: sex = 'male'
      form: strata
      define:
        coronary: >-
          ln(-ln(0.9540108))
          + 0.0719227 * years
          + 0.2284944 * total
          + 0.0132183 * pressure
          + 0.6410114 * diabetes
          + 0.5638109 * smoker
          - 0.0045806 * years * total
          - 0.0001576 * years * pressure
          - 0.0124966 * years * diabetes
          - 0.0182545 * years * smoker
        stroke: >-
          ln(-ln(0.9849257))
          + 0.0986578 * years
          + 0.029526 * total
          + 0.0222629 * pressure
          + 0.6268712 * diabetes
          + 0.4981217 * smoker
          + 0.00142 * years * total
          - 0.0004147 * years * pressure
          - 0.026302 * years * diabetes
          - 0.0150561 * years * smoker
      strata:
        - where: region = 'andean_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.704151 + 0.916193 * coronary) - exp(-1.382080 + 0.583282 * stroke))
        - where: region = 'australasia'
          form: expression
          risk: 1 - exp(-exp(-0.266234 + 0.761975 * coronary) - exp(-0.733590 + 0.798137 * stroke))
        - where: region = 'caribbean'
          form: expression
          risk: 1 - exp(-exp(-0.323423 + 0.955704 * coronary) - exp(-0.924127 + 0.662897 * stroke))
        - where: region = 'central_asia'
          form: expression
          risk: 1 - exp(-exp(1.744846 + 1.471273 * coronary) - exp(-0.539188 + 0.675744 * stroke))
        - where: region = 'central_europe'
          form: expression
          risk: 1 - exp(-exp(0.361827 + 1.081395 * coronary) - exp(-0.093003 + 0.798396 * stroke))
        - where: region = 'central_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.440571 + 0.947417 * coronary) - exp(-1.299056 + 0.619826 * stroke))
        - where: region = 'central_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.375942 + 0.899162 * coronary) - exp(-0.793862 + 0.686617 * stroke))
        - where: region = 'east_asia'
          form: expression
          risk: 1 - exp(-exp(-0.362504 + 1.081240 * coronary) - exp(0.138899 + 0.712616 * stroke))
        - where: region = 'eastern_europe'
          form: expression
          risk: 1 - exp(-exp(0.038105 + 0.790443 * coronary) - exp(-0.400796 + 0.661866 * stroke))
        - where: region = 'eastern_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.457523 + 0.878693 * coronary) - exp(-0.791882 + 0.693194 * stroke))
        - where: region = 'high_income_asia_pacific'
          form: expression
          risk: 1 - exp(-exp(-0.645027 + 0.834566 * coronary) - exp(-1.245585 + 0.493417 * stroke))
        - where: region = 'high_income_north_america'
          form: expression
          risk: 1 - exp(-exp(-0.225242 + 0.753456 * coronary) - exp(-0.708959 + 0.699448 * stroke))
        - where: region = 'north_africa_and_middle_east'
          form: expression
          risk: 1 - exp(-exp(0.241589 + 0.875630 * coronary) - exp(-0.330098 + 0.705291 * stroke))
        - where: region = 'oceania'
          form: expression
          risk: 1 - exp(-exp(-0.799092 + 0.808113 * coronary) - exp(-0.585491 + 0.623521 * stroke))
        - where: region = 'south_asia'
          form: expression
          risk: 1 - exp(-exp(-0.183093 + 0.937562 * coronary) - exp(-1.309626 + 0.556471 * stroke))
        - where: region = 'southeast_asia'
          form: expression
          risk: 1 - exp(-exp(-0.164317 + 1.092762 * coronary) - exp(-0.614515 + 0.665658 * stroke))
        - where: region = 'southern_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.287224 + 0.833917 * coronary) - exp(-1.013868 + 0.655572 * stroke))
        - where: region = 'southern_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.379288 + 0.928763 * coronary) - exp(-0.920996 + 0.678505 * stroke))
        - where: region = 'tropical_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.886200 + 0.852579 * coronary) - exp(-1.020633 + 0.606602 * stroke))
        - where: region = 'western_europe'
          form: expression
          risk: 1 - exp(-exp(0.053721 + 0.945277 * coronary) - exp(-0.742137 + 0.741316 * stroke))
        - where: region = 'western_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.309574 + 0.949705 * coronary) - exp(-0.897330 + 0.676141 * stroke))
    - where: sex = 'female'
      form: strata
      define:
        coronary: >-
          ln(-ln(0.9894159))
          + 0.1020713 * years
          + 0.2050377 * total
          + 0.015823 * pressure
          + 1.070358 * diabetes
          + 1.053223 * smoker
          - 0.0051932 * years * total
          - 0.0001378 * years * pressure
          - 0.0234174 * years * diabetes
          - 0.0332666 * years * smoker
        stroke: >-
          ln(-ln(0.9890569))
          + 0.1056632 * years
          + 0.0257782 * total
          + 0.0206278 * pressure
          + 0.8581998 * diabetes
          + 0.7443627 * smoker
          - 0.0021387 * years * total
          - 0.0004897 * years * pressure
          - 0.0209826 * years * diabetes
          - 0.0200822 * years * smoker
      strata:
        - where: region = 'andean_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.956228 + 0.668832 * coronary) - exp(-1.578369 + 0.518482 * stroke))
        - where: region = 'australasia'
          form: expression
          risk: 1 - exp(-exp(-0.109731 + 0.822741 * coronary) - exp(-0.572704 + 0.830556 * stroke))
        - where: region = 'caribbean'
          form: expression
          risk: 1 - exp(-exp(-0.486180 + 0.699319 * coronary) - exp(-1.115400 + 0.584766 * stroke))
        - where: region = 'central_asia'
          form: expression
          risk: 1 - exp(-exp(1.732136 + 1.188940 * coronary) - exp(-0.477297 + 0.668167 * stroke))
        - where: region = 'central_europe'
          form: expression
          risk: 1 - exp(-exp(1.026652 + 1.089334 * coronary) - exp(0.186559 + 0.883510 * stroke))
        - where: region = 'central_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.614374 + 0.707033 * coronary) - exp(-1.460490 + 0.546575 * stroke))
        - where: region = 'central_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.110244 + 0.751098 * coronary) - exp(-0.774074 + 0.650372 * stroke))
        - where: region = 'east_asia'
          form: expression
          risk: 1 - exp(-exp(-0.421004 + 0.773638 * coronary) - exp(-0.259767 + 0.596766 * stroke))
        - where: region = 'eastern_europe'
          form: expression
          risk: 1 - exp(-exp(0.772316 + 0.886841 * coronary) - exp(-0.195745 + 0.690694 * stroke))
        - where: region = 'eastern_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.910752 + 0.615794 * coronary) - exp(-0.960362 + 0.633717 * stroke))
        - where: region = 'high_income_asia_pacific'
          form: expression
          risk: 1 - exp(-exp(-0.200948 + 0.862272 * coronary) - exp(-1.102772 + 0.586676 * stroke))
        - where: region = 'high_income_north_america'
          form: expression
          risk: 1 - exp(-exp(-0.158155 + 0.708924 * coronary) - exp(-0.580827 + 0.721910 * stroke))
        - where: region = 'north_africa_and_middle_east'
          form: expression
          risk: 1 - exp(-exp(-0.145079 + 0.579259 * coronary) - exp(-0.559112 + 0.583648 * stroke))
        - where: region = 'oceania'
          form: expression
          risk: 1 - exp(-exp(-0.781308 + 0.675226 * coronary) - exp(-0.724289 + 0.569310 * stroke))
        - where: region = 'south_asia'
          form: expression
          risk: 1 - exp(-exp(-0.452344 + 0.674984 * coronary) - exp(-1.153746 + 0.567006 * stroke))
        - where: region = 'southeast_asia'
          form: expression
          risk: 1 - exp(-exp(-0.444916 + 0.784497 * coronary) - exp(-0.802251 + 0.595501 * stroke))
        - where: region = 'southern_latin_america'
          form: expression
          risk: 1 - exp(-exp(0.017820 + 0.911128 * coronary) - exp(-0.980857 + 0.681664 * stroke))
        - where: region = 'southern_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.733379 + 0.631113 * coronary) - exp(-0.860969 + 0.630174 * stroke))
        - where: region = 'tropical_latin_america'
          form: expression
          risk: 1 - exp(-exp(-1.104266 + 0.673942 * coronary) - exp(-1.441056 + 0.509555 * stroke))
        - where: region = 'western_europe'
          form: expression
          risk: 1 - exp(-exp(0.488265 + 0.979452 * coronary) - exp(-0.573925 + 0.809178 * stroke))
        - where: region = 'western_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.529028 + 0.705750 * coronary) - exp(-0.838192 + 0.635729 * stroke))
