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

// The method `log_prob` needs only the one with gradients. It would stop at the first point that
// the model rejects, so such a point gets NaN.
template <typename Model, typename Values>
typename Values::value_type reference_log_prob(const Model& model, Values& values,
                                               std::ostream* messages) {
  if constexpr (stan::is_var<typename Values::value_type>::value) {
    try {
      return sampler_log_prob(model, values, messages);
    } catch (const std::exception&) {
    }
  }
  return stan::math::NOT_A_NUMBER;
}

stan::math::profile_map& get_stan_profile_data() {
  static stan::math::profile_map none;
  return none;
}
