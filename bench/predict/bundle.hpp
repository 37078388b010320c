// Lets many stanc-generated models share one executable, and so their template instantiations.
#include <cstdlib>
#include <stan/model/model_header.hpp>
#include <string>

// A stock model compiles its density 16 times. NUTS needs two: with the Jacobian, and either with
// gradients and no constants or the reverse.
template <typename Model, typename Values>
auto sampler_log_prob(const Model& model, Values& values, std::ostream* messages) {
  using Scalar = typename Values::value_type;
  using Vector = Eigen::Matrix<Scalar, -1, 1>;
  Vector point = Eigen::Map<Vector>(values.data(), values.size());
  Eigen::VectorXi no_integers;
  return model.template log_prob_impl<stan::is_var<Scalar>::value, true>(point, no_integers,
                                                                         messages);
}

stan::math::profile_map& get_stan_profile_data() {
  static stan::math::profile_map none;
  return none;
}
