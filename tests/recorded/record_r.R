# From the project's root: Rscript tests/recorded/record_r.R > tests/recorded/r.csv
suppressMessages({library(clue); library(cluster); library(clusterCrit); library(fpc); library(NbClust)})

iris <- read.csv("examples/iris.csv")
x <- as.matrix(iris[1:4])
d <- dist(x)
truth <- as.integer(factor(iris$species))
labellings <- list(
  kmeans = iris$cluster + 1L,
  # Five groups of unequal size, against three species.
  petal_bins = findInterval(iris$petal_length, c(0, 1.45, 3, 4.75, 6))
)

cat("labels,measure,metric,value,package,call\n")
for (name in names(labellings)) {
  labels <- labellings[[name]]
  record <- function(measure, package, call, metric = "euclidean") {
    version <- packageDescription(package)$Version
    cat(sprintf('%s,%s,%s,%.15g,%s %s,"%s"\n', name, measure, metric, call, package, version,
                gsub('"', "'", deparse1(substitute(call)))))
  }
  stats <- cluster.stats(d, labels, truth, G2 = TRUE, G3 = TRUE)
  criterion <- function(index) intCriteria(x, labels, index)[[1]]
  agreement <- function(a, b, method) {
    cl_agreement(as.cl_partition(a), as.cl_partition(b), method)[1]
  }

  record("silhouette", "cluster", mean(silhouette(labels, d)[, 3]))
  record("silhouette", "cluster", mean(silhouette(labels, d^2)[, 3]), "sqeuclidean")
  record("silhouette", "cluster", mean(silhouette(labels, dist(x, "manhattan"))[, 3]), "manhattan")
  record("silhouette", "cluster", mean(silhouette(labels, daisy(x, "gower"))[, 3]), "gower")
  record("silhouette_macro", "fpc", mean(stats$clus.avg.silwidths))
  record("calinski_harabasz", "fpc", stats$ch)
  record("wss", "fpc", stats$within.cluster.ss)
  record("dunn", "fpc", stats$dunn)
  record("c_index", "fpc", stats$g3)
  record("baker_hubert_gamma", "fpc", stats$g2)
  record("point_biserial", "fpc", stats$pearsongamma)
  record("widest_gap", "fpc", stats$widestgap)
  record("separation_index", "fpc", stats$sindex)
  record("cluster_entropy", "fpc", stats$entropy)
  record("adjusted_rand", "fpc", stats$corrected.rand)
  record("variation_of_information", "fpc", stats$vi)
  record("davies_bouldin", "clusterCrit", criterion("davies_bouldin"))
  record("beta_cv", "clusterCrit", criterion("mcclain_rao"))
  record("ball_hall", "clusterCrit", criterion("ball_hall"))
  record("xie_beni", "clusterCrit", criterion("ray_turi"))
  record("pbm", "clusterCrit", criterion("pbm"))
  record("wemmert_gancarski", "clusterCrit", criterion("wemmert_gancarski"))
  record("ray_turi", "clusterCrit", criterion("ray_turi"))
  record("mcclain_rao", "clusterCrit", criterion("mcclain_rao"))
  record("sd_scatter", "clusterCrit", criterion("sd_scat"))
  record("sd_separation", "clusterCrit", criterion("sd_dis"))
  # clusterCrit's det_ratio has the wrong sign here, and its scott_symons keeps only eight digits.
  record("det_ratio", "stats", 1 / summary(manova(x ~ factor(labels)), test = "Wilks")$stats[1, 2])
  by_cluster <- split(iris[1:4], labels)
  spread <- function(rows) nrow(rows) * log(det(cov.wt(rows, method = "ML")$cov))
  record("scott_symons", "stats", sum(sapply(by_cluster, spread)))
  record("trace_wib", "clusterCrit", criterion("trace_wib"))
  record("marriott", "clusterCrit", criterion("ksq_detw"))
  record("log_ss_ratio", "clusterCrit", criterion("log_ss_ratio"))
  record("ratkowsky_lance", "clusterCrit", criterion("ratkowsky_lance"))
  record("banfield_raftery", "clusterCrit", criterion("banfeld_raftery"))
  record("purity", "clue", agreement(labels, truth, "purity"))
  record("inverse_purity", "clue", agreement(truth, labels, "purity"))
  record("maximum_matching", "clue", agreement(labels, truth, "diag"))
  record("rand", "clue", agreement(labels, truth, "Rand"))
  record("jaccard", "clue", agreement(labels, truth, "Jaccard"))
  record("fowlkes_mallows", "clue", agreement(labels, truth, "FM"))
  record("nmi_geometric", "clue", agreement(labels, truth, "NMI"))
}

# NbClust makes its own labels, and rounds to four decimals. It does not centre the columns.
centred <- scale(x, scale = FALSE)
indices <- c(cubic_clustering_criterion = "ccc", trace_cov_w = "trcovw", log_det_ratio = "scott",
             marriott = "marriot", s_dbw = "sdbw", sd_index = "sdindex")
for (k in c(4, 5, 7)) for (measure in names(indices)) {
  found <- NbClust(centred, min.nc = k - 2, max.nc = k, method = "ward.D2",
                   index = indices[[measure]])$All.index[[3]]
  cat(sprintf("ward_%d,%s,euclidean,%.4f,NbClust %s,index = '%s'\n", k, measure, found,
              packageDescription("NbClust")$Version, indices[[measure]]))
}
