"""Each formula against values computed at 50 digits and rounded to 10."""

from math import log

import numpy as np
import pytest

from riskbound import bounds as b


def near(value):
    return pytest.approx(value, rel=1e-9, abs=0)


def cycle(step, modulus, n):
    return (step * np.arange(1, n + 1) % modulus) / (modulus - 1)


def lipschitz_covers(lipschitz, levels):
    return [b.lipschitz_interval_log_cover(0.5 / 2**j, lipschitz=lipschitz) for j in range(1, levels + 1)]


def test_concentration():
    assert b.markov_tail(50, 100) == near(0.5)
    assert b.markov_tail(0.3, 2) == near(0.15)
    assert b.chebyshev_tail(1, 3) == near(0.1111111111)
    assert b.chebyshev_tail(0.25, 0.8) == near(0.390625)
    assert b.mcdiarmid_gap(0.001) == near(0.0387022756)
    assert b.mcdiarmid_gap(0.04, delta=0.001) == near(0.3716922189)
    assert b.mcdiarmid_tail(0.001, 0.05) == near(0.006737946999)
    assert b.mcdiarmid_tail(0.04, 0.3) == near(0.01110899654)
    assert b.bousquet_gap(0.02, 0.05, 1000, width=1) == near(0.04421994279)
    assert b.bousquet_gap(0.1, 0.5, 10000, width=2, delta=0.01) == near(0.1290981668)


def test_fixed_mean():
    assert b.hoeffding_gap(1000, width=1) == near(0.0387022756)
    assert b.hoeffding_gap(50, width=2, delta=0.001) == near(0.525652177)
    assert b.hoeffding_gap(1000, log_cost=-log(0.001)) + 0 / 1000 == near(0.07036862778)
    assert b.hoeffding_gap(1000, log_cost=-log(1e-06)) + 50 / 1000 == near(0.1416821761)
    assert b.kl_upper(0, 100) == near(0.02951304961)
    assert b.kl_upper(0.2, 1000, delta=0.01) == near(0.2401586194)
    assert b.empirical_bernstein_upper(0.2, 0.01, 1000) == near(0.2172053896)
    assert b.empirical_bernstein_upper(0.5, 0.25, 50, delta=0.01) == near(0.9824815683)


def test_rademacher():
    assert b.massart_rademacher(10, 100, count=100) == near(0.3034854259)
    assert b.massart_rademacher(3.5, 20, count=2) == near(0.2060467539)
    assert b.finite_class_rademacher(1000, count=100, width=2) == near(0.09597051824)
    assert b.finite_class_rademacher(10000, count=10000000000, width=1) == near(0.03393070212)
    assert b.finite_class_rademacher(10, count=1024, width=2) == near(1.177410023)
    assert b.l2_ball_rademacher(1, 1000, 1000) == near(0.0316227766)
    assert b.l2_ball_rademacher(2.5, 340, 100) == near(0.4609772229)
    assert b.l1_ball_rademacher(1, 10, 100, features=50) == near(0.3034854259)
    assert b.l1_ball_rademacher(3, 100, 10000, features=10000) == near(0.1335150838)
    assert b.relu_rademacher(1, 1000, 1000) == near(0.0632455532)
    assert b.relu_rademacher(5, 20000, 10000) == near(0.1414213562)
    assert b.relu_rademacher(1, 1000, 1000, hidden_bias=True, output_bias=0.5) == near(0.1052541074)
    assert b.relu_rademacher(5, 20000, 10000, hidden_bias=True, output_bias=2) == near(0.1932050808)
    assert b.expected_rademacher(0.05, 1000, width=1) == near(0.06382791953)
    assert b.expected_rademacher(0.01, 100000, width=2, delta=0.001) == near(0.01124649964)
    assert b.expected_rademacher(0.2, 50, width=1, delta=0.1) == near(0.3217199753)


def test_generalisation():
    assert b.expected_rademacher_gap(0.05, 1000, width=1) == near(0.1387022756)
    assert b.expected_rademacher_gap(0.01, 100000, width=2, delta=0.001) == near(0.03175394)
    assert b.expected_rademacher_gap(0.2, 50, width=1, delta=0.1) == near(0.5517427129)
    assert b.rademacher_gap(0.05, 1000, width=1, classical=True) == near(0.2288408225)
    assert b.rademacher_gap(0.01, 100000, width=2, classical=True, delta=0.001) == near(0.05698867993)
    assert b.rademacher_gap(0.2, 50, width=1, classical=True, delta=0.1) == near(0.9192455148)
    assert b.rademacher_gap(0.05, 1000, width=1) == near(0.1774045512)
    assert b.rademacher_gap(0.01, 100000, width=2, delta=0.001) == near(0.04350788)
    assert b.rademacher_gap(0.2, 50, width=1, delta=0.1) == near(0.7034854259)
    assert b.expected_rademacher_excess(0.05, 1000, width=1, classical=True) == near(0.1858938817)
    assert b.expected_rademacher_excess(0.01, 100000, width=2, classical=True, delta=0.001) == near(
        0.04465911995
    )
    assert b.expected_rademacher_excess(0.2, 50, width=1, classical=True, delta=0.1) == near(0.7461636765)
    assert b.expected_rademacher_excess(0.05, 1000, width=1) == near(0.1774045512)
    assert b.expected_rademacher_excess(0.01, 100000, width=2, delta=0.001) == near(0.04350788)
    assert b.expected_rademacher_excess(0.2, 50, width=1, delta=0.1) == near(0.7034854259)
    assert b.three_event_excess(0.05, 1000, width=1) == near(0.2809827519)
    assert b.three_event_excess(0.01, 100000, width=2, delta=0.001) == near(0.07061657457)
    assert b.three_event_excess(0.2, 50, width=1, delta=0.1) == near(1.137693419)
    assert b.rademacher_excess(0.05, 1000, width=1, classical=True) == near(0.235737064)
    assert b.rademacher_excess(0.01, 100000, width=2, classical=True, delta=0.001) == near(0.05796243093)
    assert b.rademacher_excess(0.2, 50, width=1, classical=True, delta=0.1) == near(0.9532700646)
    assert b.rademacher_excess(0.05, 1000, width=1) == near(0.2161068268)
    assert b.rademacher_excess(0.01, 100000, width=2, delta=0.001) == near(0.05526182001)
    assert b.rademacher_excess(0.2, 50, width=1, delta=0.1) == near(0.8552281388)
    assert b.expected_classification_gap(0.1, 1000) == near(0.1387022756)
    assert b.expected_classification_gap(0.02, 50000, delta=0.01) == near(0.02678614042)
    assert b.classification_gap(0.1, 1000, classical=True) == near(0.2288408225)
    assert b.classification_gap(0.02, 50000, classical=True, delta=0.01) == near(0.04183686248)
    assert b.classification_gap(0.1, 1000) == near(0.1774045512)
    assert b.classification_gap(0.02, 50000, delta=0.01) == near(0.03357228085)
    assert b.lipschitz_excess(0.03, 1000, lipschitz=1, width=2) == near(0.2922136536)
    assert b.lipschitz_excess(0.01, 10000, lipschitz=4, width=4, delta=0.01) == near(0.2620912555)


def test_margins():
    assert b.margin_gap(0.01, 10000, margin=0.5) == near(0.06447746831)
    assert b.margin_gap(0.03, 1000, margin=1, delta=0.01) == near(0.1559705182)
    assert b.all_margins_gap(0.01, 10000, margin=0.3, largest_margin=1) == near(0.1109434702)
    assert b.all_margins_gap(0.001, 1000000, margin=0.05, largest_margin=2, delta=0.01) == near(0.06808481084)
    assert b.all_margins_gap(0.01, 10000, margin=1, largest_margin=1) == near(0.06716203031)
    assert b.all_radii_gap(10000**-0.5, 10000, norm=3, first_radius=1, ratio=2) == near(0.1131078206)
    assert b.all_radii_gap(1000**-0.5, 1000, norm=0.5, first_radius=1, ratio=2, delta=0.01) == near(
        0.1661855101
    )
    assert b.all_radii_gap(100000**-0.5, 100000, norm=7.3, first_radius=0.5, ratio=1.25) == near(
        0.07043880162
    )


def test_growth():
    assert b.halfspace_growth(3, 2) == 8
    assert b.halfspace_growth(4, 2) == 14
    assert b.halfspace_growth(20, 5) == 33328
    assert b.sauer(3, 1) == 4
    assert b.sauer(10, 3) == 176
    assert b.sauer(100, 5) == 79375496
    assert b.log_sauer(10, 3, classical=True) == near(6.611918413)
    assert b.log_sauer(10000, 50, classical=True) == near(314.9158683)
    assert b.growth_rademacher(10, log_growth=b.log_sauer(10, 10)) == near(1.177410023)
    assert b.growth_rademacher(100, log_growth=b.log_sauer(100, 3)) == near(0.4903928417)
    assert b.growth_rademacher(10000, log_growth=b.log_sauer(10000, 10)) == near(0.124093103)
    assert b.vc_rademacher(100, 3) == near(0.5199937248)
    assert b.vc_rademacher(10000, 10) == near(0.1257597335)
    assert b.haussler_log_packing(1, 0.1) == near(5.688879454)
    assert b.haussler_log_packing(10, 0.01) == near(66.38106894)
    assert b.chained_vc_rademacher(1, 1) == near(7.714425872)
    assert b.chained_vc_rademacher(10000, 10) == near(0.2202847906)
    assert b.chained_vc_rademacher(1000000, 100) == near(0.06798105447)
    assert b.tree_log_growth(2845, 1, features=30, labels=2) == near(12.74116152)
    assert b.tree_log_growth(10000, 7, features=10, labels=3) == near(95.44153345)


def test_vc():
    assert b.growth_gap(100, growth=b.sauer(100, 3)) == near(0.6127801833)
    assert b.growth_gap(10000, growth=b.sauer(10000, 10), delta=0.01) == near(0.1392673743)
    assert b.growth_gap(1000000, growth=b.sauer(1000000, 100), delta=0.001) == near(0.04697623653)
    assert b.vc_gap(100, 3) == near(0.6423810663)
    assert b.vc_gap(10000, 10, delta=0.01) == near(0.1409340047)
    assert b.vc_gap(1000000, 100, delta=0.001) == near(0.04704770843)
    assert b.vc_two_sided_tail(10000, 0.2, growth=b.sauer(2 * 10000, 3)) == near(1.028666598e-09)
    assert b.vc_two_sided_tail(100000, 0.1, growth=b.sauer(2 * 100000, 10)) == near(5.830565459e-08)
    assert b.vc_two_sided_gap(100, 3) == near(1.264314577)
    assert b.vc_two_sided_gap(10000, 10, delta=0.01) == near(0.2712939205)
    assert b.vc_two_sided_gap(1000000, 100, delta=0.001) == near(0.09375042634)
    assert b.relative_deviation_upper(0, 1000, growth=b.sauer(2 * 1000, 3)) == near(0.1015719032)
    assert b.relative_deviation_upper(50, 1000, growth=b.sauer(2 * 1000, 3)) == near(0.1882948542)
    assert b.relative_deviation_upper(200, 2000, growth=b.sauer(2 * 2000, 10), delta=0.01) == near(
        0.3159911381
    )
    assert b.consistent_upper(1000, growth=b.sauer(2 * 1000, 3)) == near(0.07126864051)
    assert b.consistent_upper(100000, growth=b.sauer(2 * 100000, 10), delta=0.01) == near(0.003238978947)
    assert b.consistent_sample_size(0.1, 3) == 1686
    assert b.consistent_sample_size(0.01, 10, delta=0.01) == 82755
    assert b.consistent_sample_size(0.05, 1, delta=1e-09) == 2472


def test_hypergeometric():
    assert b.hypergeometric_upper(0, 1000, ghost=4000, growth=b.sauer(5 * 1000, 3)) == near(0.031)
    assert b.hypergeometric_upper(50, 1000, ghost=4000, growth=b.sauer(5 * 1000, 3)) == near(0.12275)
    assert b.hypergeometric_upper(200, 2000, ghost=8000, growth=b.sauer(5 * 2000, 10), delta=0.01) == near(
        0.21775
    )
    assert b.threshold_upper(100, 1000) == near(0.15525)
    assert b.threshold_upper(0, 200, delta=0.01) == near(0.07)
    assert b.tree_upper(23, 569, splits=3, features=30, labels=2) == near(0.1797012302)
    assert b.tree_upper(200, 2000, splits=7, features=10, labels=3, delta=0.01) == near(0.2365)


def test_minimax():
    assert b.realisable_minimax_lower(100, 10) == near(0.0028125)
    assert b.realisable_minimax_lower(16, 65) == near(0.125)
    assert b.agnostic_minimax_lower(1000, 10) == near(0.005590169944)
    assert b.agnostic_minimax_lower(8, 64) == near(0.158113883)
    assert b.agnostic_mean_minimax_lower(1000, 10) == near(0.008838834765)
    assert b.agnostic_mean_minimax_lower(8, 64) == near(0.25)


def test_covering():
    assert b.covering_rademacher(0.05, 20, 10000, radius=0.5) == near(0.0816227766)
    assert b.covering_rademacher(0.1, 5, 500, radius=1) == near(0.2414213562)
    assert b.chaining_rademacher(lipschitz_covers(1, levels=10), 10000, radius=0.5) == near(0.04277813979)
    assert b.chaining_rademacher(lipschitz_covers(5, levels=20), 1000000, radius=0.5) == near(0.009136340222)
    assert b.lipschitz_interval_log_cover(0.1, lipschitz=1) == near(8.540909718)
    assert b.lipschitz_interval_log_cover(0.03, lipschitz=5) == near(118.5887925)
    assert b.lipschitz_interval_log_cover(0.01, lipschitz=0) == near(3.912023005)
    assert b.lipschitz_log_cover(0.1, lipschitz=1, features=1) == near(12.19009569)
    assert b.lipschitz_log_cover(0.1, lipschitz=1, features=3) == near(1099.816261)
    assert b.lipschitz_log_cover(0.15, lipschitz=2, features=5) == near(590860.9028)
    assert b.lipschitz_log_cover(0.1, lipschitz=1, features=3, euclidean=True) == near(6408.31084)
    assert b.lipschitz_log_cover(0.15, lipschitz=2, features=5, euclidean=True) == near(26696279.46)
    assert b.lipschitz_log_cover_lower(0.1, lipschitz=1, features=1) == near(2.772588722)
    assert b.lipschitz_log_cover_lower(0.1, lipschitz=1, features=3) == near(44.36141956)
    assert b.lipschitz_log_cover_lower(0.15, lipschitz=2, features=5) == near(5389.912476)


def test_stability():
    assert b.stability_gap(0.001, 1000, width=1) == near(0.1171068268)
    assert b.stability_gap(1e-05, 100000, width=2, delta=0.01) == near(0.01920410365)
    assert b.stability_gap(0.001, 1000, width=1, remove_one=True) == near(0.195511378)
    assert b.stability_gap(1e-05, 100000, width=2, remove_one=True, delta=0.01) == near(0.02881115547)
    assert b.rkhs_stability(0.1, 1000, lipschitz=1, feature_norm=1) == near(0.01)
    assert b.rkhs_stability(0.5, 100000, lipschitz=2, feature_norm=3) == near(0.00072)
    assert b.rkhs_stability_gap(0.1, 100000, feature_norm=1) == near(0.09361351292)
    assert b.rkhs_stability_gap(1, 10000, feature_norm=1, delta=0.01) == near(0.05320994953)


def test_monte_carlo():
    assert b.monte_carlo_rademacher(0.05, 1000, 1, radius=1 / 2) == near(0.0887022756)
    assert b.monte_carlo_rademacher(0.05, 1000, 100, radius=1 / 2) == near(0.05387022756)
    assert b.monte_carlo_rademacher(0.01, 100000, 10, radius=2 / 2, delta=0.001) == near(0.01371692219)
    assert b.monte_carlo_rademacher(0.05, 1000, 10, radius=1, second_moment=0.02) == near(0.05489549366)
    assert b.monte_carlo_rademacher(0.01, 100000, 1, radius=1, second_moment=0.25, delta=0.001) == near(
        0.01831129068
    )
    assert b.monte_carlo_gap(0.05, 1000, 1, width=1) == near(0.2094665661)
    assert b.monte_carlo_gap(0.05, 1000, 100, width=1) == near(0.1777906112)
    assert b.monte_carlo_gap(0.01, 100000, 10, width=2, delta=0.001) == near(0.04465527255)
    assert b.monte_carlo_excess(0.05, 1000, 1, width=1) == near(0.2395430392)
    assert b.monte_carlo_excess(0.05, 1000, 100, width=1) == near(0.2163645559)
    assert b.monte_carlo_excess(0.01, 100000, 10, width=2, delta=0.001) == near(0.05603689765)
    assert b.mcrapper_gap(0.05, 1000, 100, width=1, radius=0.5) == near(0.1918193913)
    assert b.mcrapper_gap(0.01, 100000, 10, width=2, radius=1, delta=0.001) == near(0.04425131825)
    assert b.variance_aware_gap(0.005, 10000, 100, radius=1, second_moment=0.02) == near(0.0218228149)
    assert b.variance_aware_gap(0.005, 10000, 100, radius=1, second_moment=0.02, two_sided=True) == near(
        0.02216726187
    )
    assert b.variance_aware_gap(0.05, 1000, 10, radius=0.5, second_moment=0.25, delta=0.01) == near(
        0.2875452249
    )
    assert b.blend_gap(0.01, 5000, 1000, width=1, lipschitz=2, prediction_width=1) == near(0.05468553129)
    assert b.blend_gap(0.03, 1000, 10, width=4, lipschitz=1, prediction_width=4, delta=0.01) == near(
        0.4626189148
    )
    assert b.blend_excess(0.01, 5000, 1000, width=1, lipschitz=2, prediction_width=1) == near(0.07197068614)
    assert b.blend_excess(0.03, 1000, 10, width=4, lipschitz=1, prediction_width=4, delta=0.01) == near(
        0.6484800744
    )


def test_binomial():
    assert b.binomial_upper(0, 100) == near(0.02951304961)
    assert b.binomial_upper(38, 100) == near(0.46675348)
    assert b.binomial_upper(50, 1000, delta=0.01) == near(0.0684048937)
    assert b.binomial_lower(1, 100) == near(0.0005128014163)
    assert b.binomial_lower(50, 1000, delta=0.01) == near(0.03528149985)
    assert b.binomial_upper(30, 500, log_cost=b.tree_code_cost(3, candidates=480, labels=2)) == near(
        0.1685169786
    )
    assert b.binomial_upper(
        200, 2000, log_cost=b.tree_code_cost(7, candidates=960, labels=3), delta=0.01
    ) == near(0.1963640813)
    assert b.binomial_lower(44, 569, delta=0.025) == near(0.05674671288)
    assert b.binomial_lower(300, 3000, delta=0.005) == near(0.08637014938)
    assert b.binomial_upper(100, 500, log_cost=log(134)) == near(0.2658530196)
    assert b.binomial_upper(12, 2000, log_cost=log(10), delta=0.01) == near(0.01346228337)
    assert b.sign_test_p_value(30, 12) == near(0.003957948667)
    assert b.sign_test_p_value(5, 0) == near(0.03125)


def test_priors():
    assert b.occam_upper(0, 1000, prior=0.001) == near(0.009854609507)
    assert b.occam_upper(50, 1000, prior=1e-06) == near(0.09616694877)
    assert b.tree_code_cost(0, candidates=480, labels=2) == near(1.386294361)
    assert b.tree_code_cost(7, candidates=960, labels=3) == near(67.19555434)
    assert b.pac_bayes_upper(0.05, 1000, divergence=20) == near(0.1172624272)
    assert b.pac_bayes_upper(0.2, 50000, divergence=150, delta=0.01) == near(0.2333151281)
    assert b.gaussian_linear_loss([3 / 2]) == near(0.06680720127)
    assert b.gaussian_linear_loss([-0.5 / 1.25]) == near(0.6554217416)
    assert b.gaussian_linear_upper(0.04, 569, distance=6) == near(0.2506903445)
    assert b.gaussian_linear_upper(0.1, 20000, distance=12, delta=0.01) == near(0.2587647531)
    assert b.distance_to_best_excess(20, 200, least_errors=70, floor_n=1000, floor_share=0.2) == near(
        0.09225403348
    )
    assert b.distance_to_best_excess(120, 1000, least_errors=300, floor_n=3000, floor_share=0.5) == near(
        0.05227472995
    )


def test_compression():
    assert b.compression_upper(0, 539, size=39, log_cost=-log(1)) == near(0.2557015763)
    assert b.compression_upper(25, 1000, size=10, log_cost=-log(0.125), delta=0.01) == near(0.123873989)
    assert b.pick_to_learn_upper(39, 539) == near(0.1133225964)
    assert b.pick_to_learn_upper(40, 539) == near(0.1156045573)
    assert b.pick_to_learn_upper(0, 100, delta=0.01) == near(0.06986753773)
    assert b.pick_to_learn_upper(39, 539, one_sided=True) == near(0.1099399447)
    assert b.pick_to_learn_upper(0, 100, one_sided=True, delta=0.01) == near(0.06234004728)


def test_betting():
    assert b.betting_upper(1 * cycle(7, 11, 200)) == near(0.553768688)
    assert b.betting_upper(0.1 * cycle(3, 5, 100), delta=0.01) == near(0.1067677163)
    assert b.betting_upper(0 * cycle(1, 2, 200)) == near(0.01990386432)


def test_automatic():
    assert b.automatic_threshold(20) == 13
    assert b.automatic_threshold(1000) == 18


def test_thresholds():
    assert b.observed_threshold_upper(100, 1000) == near(0.1417460668)
    assert b.observed_threshold_upper(0, 200, delta=0.01) == near(0.04857206377)
    assert b.dkw_gap(100, delta=0.025) == near(0.1358101516)
    assert b.dkw_gap(5000, delta=0.005) == near(0.02301807413)
    assert b.smirnov_gap(100, delta=0.025) == near(0.1340281576)
    assert b.smirnov_gap(400, delta=0.005) == near(0.08092850205)
    assert b.threshold_rate_upper(0, 1000, delta=0.025) == near(0.01054068819)
    assert b.threshold_rate_upper(20, 1000, delta=0.025) == near(0.04436186371)


@pytest.mark.parametrize(
    ("scale", "cutoff", "radius", "n", "exact"),
    [(1, 0.001, 1, 10**4, 0.1661161611), (3, 0.01, 0.5, 10**6, 0.05662768775)],
)
def test_dudley_integral_is_rounded_up(scale, cutoff, radius, n, exact):
    assert exact <= b.dudley_rademacher(lambda u: scale / u, n, radius=radius, cutoff=cutoff) <= exact * 1.001
