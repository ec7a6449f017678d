"""The works that a methods text may cite, by the names and year that it cites them with."""

import re

_WORKS = {
    ("Aguilar, Wichmann & Maertens", 2017): "Aguilar, G., Wichmann, F. A., & Maertens, M. (2017). "
    "Comparing sensitivity estimates from MLDS and forced-choice methods in a slant-from-texture "
    "experiment. Journal of Vision, 17(1), 37.",
    ("Brainard", 1996): "Brainard, D. H. (1996). Cone contrast and opponent modulation color "
    "spaces. In P. K. Kaiser & R. M. Boynton, Human color vision (2nd ed., pp. 563–579). Optical "
    "Society of America.",
    ("DeLong, DeLong & Clarke-Pearson", 1988): "DeLong, E. R., DeLong, D. M., & Clarke-Pearson, "
    "D. L. (1988). Comparing the areas under two or more correlated receiver operating "
    "characteristic curves: A nonparametric approach. Biometrics, 44(3), 837–845.",
    ("Derrick, Russ, Toher & White", 2017): "Derrick, B., Russ, B., Toher, D., & White, P. (2017). "
    "Test statistics for the comparison of means for two samples which include both paired "
    "observations and independent observations. Journal of Modern Applied Statistical Methods, "
    "16(1).",
    ("García-Pérez", 1998): "García-Pérez, M. A. (1998). Forced-choice staircases with fixed step "
    "sizes: Asymptotic and small-sample properties. Vision Research, 38(12), 1861–1881.",
    ("García-Pérez & Alcalá-Quintana", 2017): "García-Pérez, M. A., & Alcalá-Quintana, R. (2017). "
    "The indecision model of psychophysical performance in dual-presentation tasks: Parameter "
    "estimation and comparative analysis of response formats. Frontiers in Psychology, 8, 1142.",
    ("Hillis, Watt, Landy & Banks", 2004): "Hillis, J. M., Watt, S. J., Landy, M. S., & Banks, "
    "M. S. (2004). Slant from texture and disparity cues: Optimal cue combination. Journal of "
    "Vision, 4(12), 967–992.",
    ("Ho, Landy & Maloney", 2008): "Ho, Y.-X., Landy, M. S., & Maloney, L. T. (2008). Conjoint "
    "measurement of gloss and surface texture. Psychological Science, 19(2), 196–204.",
    ("Kaernbach", 1991): "Kaernbach, C. (1991). Simple adaptive testing with the weighted up-down "
    "method. Perception & Psychophysics, 49(3), 227–229.",
    ("Knill & Saunders", 2003): "Knill, D. C., & Saunders, J. A. (2003). Do humans optimally "
    "integrate stereo and texture information for judgments of surface slant? Vision Research, "
    "43(24), 2539–2558.",
    ("Maloney & Yang", 2003): "Maloney, L. T., & Yang, J. N. (2003). Maximum likelihood difference "
    "scaling. Journal of Vision, 3(8), 573–585.",
    ("Maniscalco & Lau", 2012): "Maniscalco, B., & Lau, H. (2012). A signal detection theoretic "
    "approach for estimating metacognitive sensitivity from confidence ratings. Consciousness and "
    "Cognition, 21(1), 422–430.",
    ("Peirce et al.", 2019): "Peirce, J., Gray, J. R., Simpson, S., MacAskill, M., Höchenberger, "
    "R., Sogo, H., Kastman, E., & Lindeløv, J. K. (2019). PsychoPy2: Experiments in behavior made "
    "easy. Behavior Research Methods, 51(1), 195–203.",
    ("Schütt, Harmeling, Macke & Wichmann", 2016): "Schütt, H. H., Harmeling, S., Macke, J. H., & "
    "Wichmann, F. A. (2016). Painfree and accurate Bayesian estimation of psychometric functions "
    "for (potentially) overdispersed data. Vision Research, 122, 105–123.",
    ("Stockman & Sharpe", 2000): "Stockman, A., & Sharpe, L. T. (2000). The spectral sensitivities "
    "of the middle- and long-wavelength-sensitive cones derived from measurements in observers of "
    "known genotype. Vision Research, 40(13), 1711–1737.",
    ("Watson", 2017): "Watson, A. B. (2017). QUEST+: A general multidimensional Bayesian adaptive "
    "psychometric method. Journal of Vision, 17(3), 10.",
}


def cited_in(text: str) -> list[str]:
    """As "(Watson, 2017)" or as "Watson (2017)"."""
    return [
        reference
        for (names, year), reference in _WORKS.items()
        if re.search(rf"{re.escape(names)},? \(?{year}", text)
    ]
