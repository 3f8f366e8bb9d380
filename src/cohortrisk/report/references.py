"""The sources that the methods cite, numbered in the order in which they are first cited.

Their details were not checked against the journals.
"""

from enum import StrEnum


class Source(StrEnum):
    BARTLETT = (
        "Bartlett JW, Seaman SR, White IR, Carpenter JR. Multiple imputation of covariates by fully conditional "
        "specification: accommodating the substantive model. Stat Methods Med Res 2015;24:462-87."
    )
    CHEN = (
        "Chen T, Guestrin C. XGBoost: a scalable tree boosting system. In: Proceedings of the 22nd ACM SIGKDD "
        "International Conference on Knowledge Discovery and Data Mining, 2016:785-94."
    )
    COLLINS = (
        "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance for reporting clinical "
        "prediction models that use regression or machine learning methods. BMJ 2024;385:e078378."
    )
    EFRON = (
        "Efron B, Tibshirani R. Improvements on cross-validation: the .632+ bootstrap method. J Am Stat Assoc "
        "1997;92:548-60."
    )
    FINE = (
        "Fine JP, Gray RJ. A proportional hazards model for the subdistribution of a competing risk. J Am Stat Assoc "
        "1999;94:496-509."
    )
    GRAF = (
        "Graf E, Schmoor C, Sauerbrei W, Schumacher M. Assessment and comparison of prognostic classification schemes "
        "for survival data. Stat Med 1999;18:2529-45."
    )
    GRAMBSCH = (
        "Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted residuals. Biometrika "
        "1994;81:515-26."
    )
    HARRELL = (
        "Harrell FE Jr, Lee KL, Mark DB. Multivariable prognostic models: issues in developing models, evaluating "
        "assumptions and adequacy, and measuring and reducing errors. Stat Med 1996;15:361-87."
    )
    HARTUNG = (
        "Hartung J, Knapp G. On tests of the overall treatment effect in meta-analysis with normally distributed "
        "responses. Stat Med 2001;20:1771-82."
    )
    HIGGINS = (
        "Higgins JPT, Thompson SG, Spiegelhalter DJ. A re-evaluation of random-effects meta-analysis. J R Stat Soc "
        "Ser A 2009;172:137-59."
    )
    ISHWARAN = "Ishwaran H, Kogalur UB, Blackstone EH, Lauer MS. Random survival forests. Ann Appl Stat 2008;2:841-60."
    KEOGH = (
        "Keogh RH, van Geloven N. Prediction under interventions: evaluation of counterfactual performance using "
        "longitudinal observational data. Epidemiology 2024;35:329-39."
    )
    LAWLESS = "Lawless JF, Singhal K. Efficient screening of nonnormal regression models. Biometrics 1978;34:318-27."
    NADEAU = "Nadeau C, Bengio Y. Inference for the generalization error. Mach Learn 2003;52:239-81."
    RAO = "Rao JNK, Wu CFJ. Resampling inference with complex survey data. J Am Stat Assoc 1988;83:231-41."
    RILEY = (
        "Riley RD, Collins GS. Stability of clinical prediction models developed using statistical or machine "
        "learning methods. Biom J 2023;65:e2200302."
    )
    SIMON = (
        "Simon N, Friedman J, Hastie T, Tibshirani R. Regularization paths for Cox's proportional hazards model via "
        "coordinate descent. J Stat Softw 2011;39(5):1-13."
    )
    UNO = (
        "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for evaluating overall adequacy of risk "
        "prediction procedures with censored survival data. Stat Med 2011;30:1105-17."
    )
    VAN_CALSTER = (
        "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg EW. Calibration: the Achilles heel of "
        "predictive analytics. BMC Med 2019;17:230."
    )
    VAN_KLAVEREN = (
        "van Klaveren D, G\N{LATIN SMALL LETTER O WITH DIAERESIS}nen M, Steyerberg EW, Vergouwe Y. A new concordance "
        "measure for risk prediction models in external validation settings. Stat Med 2016;35:4136-52."
    )
    VICKERS = (
        "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction models. Med Decis "
        "Making 2006;26:565-74."
    )
    WOLBERS = (
        "Wolbers M, Blanche P, Koller MT, Witteman JC, Gerds TA. Concordance for prognostic models with competing "
        "risks. Biostatistics 2014;15:526-39."
    )


class Bibliography:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def cite(self, *sources: str | None) -> str:
        """Such as " [1,2]", to follow a phrase. It is empty if every source is."""
        numbers = {self._numbers.setdefault(source, len(self._numbers) + 1) for source in sources if source}
        return f"\N{NO-BREAK SPACE}[{','.join(map(str, sorted(numbers)))}]" if numbers else ""

    @property
    def entries(self) -> list[str]:
        return [f"{number}. {source}" for source, number in self._numbers.items()]
