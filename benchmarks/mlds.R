# Rscript mlds.R FILE bootstrap|diagnostics COUNT prints the peer's name, then the seconds that its
# fit and COUNT refits took. FILE holds resp and the ranks S1, S2, S3[, S4] in ascending order.
arguments <- commandArgs(TRUE)
trials <- read.csv(arguments[1])
diagnostics <- arguments[2] == "diagnostics"
count <- as.integer(arguments[3])
ranks <- as.matrix(trials[-1])
stimulus <- seq_len(max(ranks))

with_package <- function() {
  convert <- if (ncol(ranks) == 3) MLDS::as.mlbs.df else MLDS::as.mlds.df
  scale <- MLDS::mlds(convert(trials, st = stimulus))
  if (diagnostics) MLDS::binom.diagnostics(scale, count) else MLDS::boot.mlds(scale, count)
}

with_glm_fit <- function() {
  signs <- if (ncol(ranks) == 3) c(1, -2, 1) else c(1, -1, -1, 1)
  design <- sapply(stimulus[-1], function(level) (ranks == level) %*% signs)
  probit <- binomial("probit")
  p <- glm.fit(design, trials$resp, family = probit)$fitted.values
  replicate(count, {
    answers <- rbinom(length(p), 1, p)
    refit <- glm.fit(design, answers, family = probit)
    if (diagnostics) {
      squares <- probit$dev.resids(answers, refit$fitted.values, 1)
      changes <- sum(diff(answers[order(refit$fitted.values)]) != 0)
      c(changes, sort((2 * answers - 1) * sqrt(squares)))
    } else {
      refit$coefficients
    }
  })
}

installed <- requireNamespace("MLDS", quietly = TRUE)
run <- if (installed) with_package else with_glm_fit
seconds <- system.time(suppressWarnings(run()))[["elapsed"]]
routine <- if (diagnostics) "R MLDS binom.diagnostics" else "R MLDS boot.mlds"
cat(if (installed) routine else "R glm.fit loop", seconds, sep = "\n")
