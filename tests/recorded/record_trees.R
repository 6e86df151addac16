# Writes trees.csv. Run from the project's root: Rscript tests/recorded/record_trees.R
library(cluster)
# Noise that any program can repeat, since programs break tied distances differently.
x <- as.matrix(read.csv("examples/iris.csv")[, 1:4])
x <- x + 0.01 * sin(seq_along(x)^2)
rows <- list()
for (metric in c("euclidean", "manhattan")) {
  d <- dist(x, metric)
  for (method in c("average", "complete", "single", "weighted", if (metric == "euclidean") "ward")) {
    tree <- as.hclust(agnes(d, method = method))
    widths <- sapply(2:10, function(k) mean(silhouette(cutree(tree, k), d)[, "sil_width"]))
    k <- which.max(widths) + 1
    heights <- rev(tree$height)
    rows[[length(rows) + 1]] <- data.frame(
      metric, method, cophenetic = cor(d, cophenetic(tree)), k, silhouette = max(widths),
      height = mean(heights[c(k - 1, k)])
    )
  }
}
write.csv(do.call(rbind, rows), "tests/recorded/trees.csv", row.names = FALSE, quote = FALSE)
cat(R.version.string, "cluster", format(packageVersion("cluster")), "\n")
