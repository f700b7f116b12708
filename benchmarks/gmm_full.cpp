// Armadillo's mixture on a raw file of RGB doubles. Prints the fit's seconds and log-likelihood.
#include <armadillo>

int main(int, char** arguments) {
    arma::mat pixels;
    pixels.load(arguments[1], arma::raw_binary);
    pixels.reshape(3, pixels.n_elem / 3);
    arma::wall_clock clock;
    clock.tic();
    arma::gmm_full model;
    // It has no tolerance to set, so it gets about as many EM steps as scikit-learn takes.
    model.learn(pixels, 8, arma::eucl_dist, arma::random_subset, 10, 30, 1e-6, false);
    std::cout << clock.toc() << " " << model.avg_log_p(pixels) << "\n";
}
