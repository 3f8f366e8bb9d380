# `coronary` and `stroke` are log cumulative hazards. Each region rescales them, and the two risks are combined as if
# they were independent. The scales are those for 2017.
format: 1
label: WHO 2019 without laboratory values
citation: WHO CVD Risk Chart Working Group. Lancet Glob Health 2019;7:e1332
outcome: Myocardial infarction, coronary death or stroke
horizon: 10
verification: >-
  Medium. The numbers come from the authors' Stata program alone, and no published value was at hand to test them.
inputs:
  age: {range: [40, 74]}
  sex: {}
  smoker: {}
  sbp: {}
  bmi: {}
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
    mass: bmi - 25
  strata:
    - where: sex = 'male'
      form: strata
      define:
        coronary: >-
          ln(-ln(0.9544258))
          + 0.073593 * years
          + 0.0337219 * mass
          + 0.0133937 * pressure
          + 0.5954767 * smoker
          - 0.0010432 * years * mass
          - 0.0001837 * years * pressure
          - 0.0200831 * years * smoker
        stroke: >-
          ln(-ln(0.9848260))
          + 0.097674 * years
          + 0.0159518 * mass
          + 0.0227294 * pressure
          + 0.4999862 * smoker
          - 0.0003516 * years * mass
          - 0.0004374 * years * pressure
          - 0.0153895 * years * smoker
      strata:
        - where: region = 'andean_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.687113 + 1.004125 * coronary) - exp(-1.420398 + 0.571020 * stroke))
        - where: region = 'australasia'
          form: expression
          risk: 1 - exp(-exp(-0.237306 + 0.836265 * coronary) - exp(-0.761701 + 0.794993 * stroke))
        - where: region = 'caribbean'
          form: expression
          risk: 1 - exp(-exp(-0.294526 + 1.053252 * coronary) - exp(-0.989076 + 0.635917 * stroke))
        - where: region = 'central_asia'
          form: expression
          risk: 1 - exp(-exp(1.714561 + 1.624385 * coronary) - exp(-0.620495 + 0.647014 * stroke))
        - where: region = 'central_europe'
          form: expression
          risk: 1 - exp(-exp(0.374265 + 1.199091 * coronary) - exp(-0.140919 + 0.789847 * stroke))
        - where: region = 'central_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.401545 + 1.051662 * coronary) - exp(-1.343821 + 0.604305 * stroke))
        - where: region = 'central_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.405643 + 0.953895 * coronary) - exp(-0.849724 + 0.661088 * stroke))
        - where: region = 'east_asia'
          form: expression
          risk: 1 - exp(-exp(-0.359247 + 1.181082 * coronary) - exp(0.089220 + 0.695052 * stroke))
        - where: region = 'eastern_europe'
          form: expression
          risk: 1 - exp(-exp(0.047214 + 0.869390 * coronary) - exp(-0.442326 + 0.651318 * stroke))
        - where: region = 'eastern_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.501182 + 0.934285 * coronary) - exp(-0.846603 + 0.670287 * stroke))
        - where: region = 'high_income_asia_pacific'
          form: expression
          risk: 1 - exp(-exp(-0.641988 + 0.872386 * coronary) - exp(-1.255566 + 0.486169 * stroke))
        - where: region = 'high_income_north_america'
          form: expression
          risk: 1 - exp(-exp(-0.208108 + 0.812129 * coronary) - exp(-0.723585 + 0.698882 * stroke))
        - where: region = 'north_africa_and_middle_east'
          form: expression
          risk: 1 - exp(-exp(0.278859 + 0.953992 * coronary) - exp(-0.406166 + 0.670761 * stroke))
        - where: region = 'oceania'
          form: expression
          risk: 1 - exp(-exp(-0.728703 + 0.894009 * coronary) - exp(-0.670091 + 0.580422 * stroke))
        - where: region = 'south_asia'
          form: expression
          risk: 1 - exp(-exp(-0.208116 + 0.988458 * coronary) - exp(-1.365513 + 0.528911 * stroke))
        - where: region = 'southeast_asia'
          form: expression
          risk: 1 - exp(-exp(-0.152740 + 1.161634 * coronary) - exp(-0.651293 + 0.644235 * stroke))
        - where: region = 'southern_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.260237 + 0.920120 * coronary) - exp(-1.058599 + 0.642190 * stroke))
        - where: region = 'southern_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.399459 + 0.999433 * coronary) - exp(-0.985820 + 0.651244 * stroke))
        - where: region = 'tropical_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.852438 + 0.941461 * coronary) - exp(-1.054226 + 0.595547 * stroke))
        - where: region = 'western_europe'
          form: expression
          risk: 1 - exp(-exp(0.074075 + 1.011329 * coronary) - exp(-0.753286 + 0.743090 * stroke))
        - where: region = 'western_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.363872 + 1.036479 * coronary) - exp(-0.969233 + 0.651273 * stroke))
    - where: sex = 'female'
      form: strata
      define:
        coronary: >-
          ln(-ln(0.9887124))
          + 0.1049418 * years
          + 0.0257616 * mass
          + 0.016726 * pressure
          + 1.093132 * smoker
          - 0.0006537 * years * mass
          - 0.0001966 * years * pressure
          - 0.0343739 * years * smoker
        stroke: >-
          ln(-ln(0.9885706))
          + 0.1046105 * years
          + 0.0036406 * mass
          + 0.0216741 * pressure
          + 0.7399405 * smoker
          - 0.0000129 * years * mass
          - 0.0005311 * years * pressure
          - 0.0203997 * years * smoker
      strata:
        - where: region = 'andean_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.928805 + 0.709392 * coronary) - exp(-1.505947 + 0.532172 * stroke))
        - where: region = 'australasia'
          form: expression
          risk: 1 - exp(-exp(-0.081835 + 0.856311 * coronary) - exp(-0.486130 + 0.843800 * stroke))
        - where: region = 'caribbean'
          form: expression
          risk: 1 - exp(-exp(-0.462322 + 0.736141 * coronary) - exp(-1.039035 + 0.594065 * stroke))
        - where: region = 'central_asia'
          form: expression
          risk: 1 - exp(-exp(1.695773 + 1.233777 * coronary) - exp(-0.394103 + 0.676784 * stroke))
        - where: region = 'central_europe'
          form: expression
          risk: 1 - exp(-exp(1.038832 + 1.136725 * coronary) - exp(0.285512 + 0.900626 * stroke))
        - where: region = 'central_latin_america'
          form: expression
          risk: 1 - exp(-exp(-0.569964 + 0.749084 * coronary) - exp(-1.382769 + 0.558542 * stroke))
        - where: region = 'central_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.081747 + 0.791993 * coronary) - exp(-0.669153 + 0.670910 * stroke))
        - where: region = 'east_asia'
          form: expression
          risk: 1 - exp(-exp(-0.393438 + 0.806910 * coronary) - exp(-0.174400 + 0.610918 * stroke))
        - where: region = 'eastern_europe'
          form: expression
          risk: 1 - exp(-exp(0.771517 + 0.920594 * coronary) - exp(-0.117451 + 0.704887 * stroke))
        - where: region = 'eastern_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.884138 + 0.656096 * coronary) - exp(-0.845643 + 0.661849 * stroke))
        - where: region = 'high_income_asia_pacific'
          form: expression
          risk: 1 - exp(-exp(-0.203827 + 0.864368 * coronary) - exp(-1.021286 + 0.596486 * stroke))
        - where: region = 'high_income_north_america'
          form: expression
          risk: 1 - exp(-exp(-0.137693 + 0.735211 * coronary) - exp(-0.504832 + 0.734631 * stroke))
        - where: region = 'north_africa_and_middle_east'
          form: expression
          risk: 1 - exp(-exp(-0.116773 + 0.599383 * coronary) - exp(-0.495904 + 0.581030 * stroke))
        - where: region = 'oceania'
          form: expression
          risk: 1 - exp(-exp(-0.759637 + 0.690198 * coronary) - exp(-0.672437 + 0.555275 * stroke))
        - where: region = 'south_asia'
          form: expression
          risk: 1 - exp(-exp(-0.429953 + 0.697667 * coronary) - exp(-1.056442 + 0.579531 * stroke))
        - where: region = 'southeast_asia'
          form: expression
          risk: 1 - exp(-exp(-0.405802 + 0.814679 * coronary) - exp(-0.714891 + 0.609435 * stroke))
        - where: region = 'southern_latin_america'
          form: expression
          risk: 1 - exp(-exp(0.042077 + 0.953401 * coronary) - exp(-0.898533 + 0.692024 * stroke))
        - where: region = 'southern_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.711299 + 0.677046 * coronary) - exp(-0.766372 + 0.650256 * stroke))
        - where: region = 'tropical_latin_america'
          form: expression
          risk: 1 - exp(-exp(-1.066880 + 0.712387 * coronary) - exp(-1.365732 + 0.524006 * stroke))
        - where: region = 'western_europe'
          form: expression
          risk: 1 - exp(-exp(0.491815 + 0.999124 * coronary) - exp(-0.496581 + 0.821287 * stroke))
        - where: region = 'western_sub_saharan_africa'
          form: expression
          risk: 1 - exp(-exp(-0.501974 + 0.759124 * coronary) - exp(-0.718201 + 0.663613 * stroke))
