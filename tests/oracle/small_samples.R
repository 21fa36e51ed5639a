# Writes small_samples.json.
library(outliers)
set.seed(10)

tested <- function(x) {
  n <- length(x)
  most <- min(max(n %/% 5, 1), 10)
  grubbs <- grubbs.test(x) # one-sided: the two-sided form folds a p-value above 1 back
  rosner <- EnvStats::rosnerTest(x, k = most, warn = FALSE)$all.stats
  list(
    values = x,
    grubbs = list(statistic = grubbs$statistic[["G"]], one_sided_p = grubbs$p.value, critical = qgrubbs(0.975, n)),
    dixon = if (n <= 30) list(statistic = dixon.test(x)$statistic[["Q"]], p = dixon.test(x)$p.value),
    esd = list(statistics = I(rosner[["R.i+1"]]), criticals = I(rosner[["lambda.i+1"]]),
               outliers = I(rosner$Obs.Num[rosner$Outlier] - 1))
  )
}
planted <- function(n, shifts) round(rnorm(n) + sample(c(shifts, rep(0, n - length(shifts)))), 3)
samples <- c(
  lapply(c(3, 4, 5, 7, 8, 10, 11, 13, 14, 25, 30), planted, shifts = -4),
  lapply(c(10, 15, 25, 60), planted, shifts = c(6, 6.5)),
  list(MASS::chem, MASS::abbey)
)

ratio_for <- function(n) if (n <= 7) 10 else if (n <= 10) 11 else if (n <= 13) 21 else 22
by_specimen <- lapply(split(MASS::coop, MASS::coop$Spc), function(one) {
  cochran <- cochran.test(Conc ~ Lab, one)
  means <- as.vector(tapply(one$Conc, one$Lab, mean))
  huber <- list(mu = median(means), s = mad(means))
  for (round in 1:200) { # hubers stops after 30 steps, so its two halves take turns until they settle
    huber$mu <- MASS::hubers(means, s = huber$s, initmu = huber$mu, tol = 1e-14)$mu
    clipped <- pmin(pmax(means, huber$mu - 1.5 * huber$s), huber$mu + 1.5 * huber$s)
    huber$s <- sd(clipped) / sqrt(integrate(function(z) pmin(z^2, 2.25) * dnorm(z), -9, 9, rel.tol = 1e-10)$value)
  }
  list(cochran = cochran$statistic[["C"]], p = cochran$p.value, limits = qcochran(c(0.95, 0.99), 6, 6),
       assigned = huber$mu, robust_sd = huber$s)
})

jsonlite::write_json(list(
  versions = sapply(c("base", "outliers", "EnvStats", "MASS"), function(p) format(packageVersion(p)), simplify = FALSE),
  samples = lapply(samples, tested),
  dixon_table = sapply(3:30, function(n) unname(qdixon(0.025, n, ratio_for(n)))),
  coop = by_specimen
), "small_samples.json", auto_unbox = TRUE, digits = 12, null = "null")
