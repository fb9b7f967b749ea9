#include <facelab/plugin.h>

using namespace facelab;

namespace {

constexpr auto kPeople =
    Integer("people", "The number of people.").between(2, 10'000).by_default(20);
constexpr auto kImages =
    Integer("images", "The number of images per person.").between(1, 200).by_default(12);
constexpr auto kSize = Text("size", "Width x height of the images, in pixels.")
                           .matching(kSizePattern, "56x64")
                           .by_default("56x64");
constexpr auto kSeed = Integer("seed", "The random seed of the faces.").by_default(1);

// Coordinates range from -1 to 1 across the image, with y pointing down and z toward the camera.

struct Expression {
  const char* name;
  double smile, mouth_open, eyes_open, brow_lift;
};

constexpr std::array<Expression, 4> kExpressions = {{{"neutral", 0, 0, 1, 0},
                                                     {"smile", 1, 0.25, 0.75, 0},
                                                     {"surprise", -0.1, 1, 1.4, 1},
                                                     {"frown", -0.7, 0, 0.7, -0.7}}};

struct NamedAngle {
  const char* name;
  double degrees;
};

constexpr std::array<NamedAngle, 3> kLights = {{{"front", 0}, {"left", -36}, {"right", 36}}};
constexpr std::array<NamedAngle, 5> kPoses = {
    {{"straight", 0}, {"left", -5}, {"straight", 0}, {"right", 5}, {"straight", 0}}};

/// A smooth, compactly supported bump with the value 1 at the origin and the scales `width` and
/// `height`.
double evaluate_bump(double x, double y, double width, double height) {
  const double falloff =
      std::max(1 - (x * x / (width * width) + y * y / (height * height)) / 6, 0.0);
  return falloff * falloff * falloff * falloff;
}

/// Rises linearly from 0 to 1 over an interval of length `transition_width` centered on `value` =
/// 0.
double linear_step(double value, double transition_width) {
  return std::clamp(0.5 + value / transition_width, 0.0, 1.0);
}

double interpolate(double from, double to, double weight) { return from + (to - from) * weight; }

/// A person's shape and albedo. Each parameter is sampled uniformly from its range, in the order of
/// the member declarations.
class FaceModel {
 public:
  FaceModel(Random random, const Expression& expression)
      : random_(random), expression_(expression) {}

  /// Positive inside the head's outline.
  double evaluate_outline(double x, double y) const {
    const double half_width = width_ * (1 - jaw_ * std::pow(std::max(y, 0.0), 2));
    return 1 - std::pow(x / half_width, 2) - std::pow(y / height_, 2);
  }

  double compute_depth(double x, double y) const {
    const double abs_x = std::abs(x);
    const double nose = linear_step(y - eye_y_ + 0.05, 0.15) *
                        linear_step(nose_y_ + 0.04 - y, 0.1) *
                        interpolate(0.3, 1, (y - eye_y_) / (nose_y_ - eye_y_));
    return 0.6 * std::sqrt(std::max(evaluate_outline(x, y), 0.0)) +
           nose_depth_ * nose * evaluate_bump(x, 0, nose_width_, 1) +
           0.05 * evaluate_bump(abs_x - nose_width_, y - nose_y_ + 0.02, 0.05, 0.045) -
           socket_ * evaluate_bump(abs_x - eye_x_, y - eye_y_, 0.15, 0.1) +
           0.03 * evaluate_bump(abs_x - eye_x_, y - eye_y_, 0.08, 0.05) +
           (cheek_ + 0.03 * expression_.smile) * evaluate_bump(abs_x - 0.38, y - 0.22, 0.17, 0.16) +
           0.04 * evaluate_bump(x, y - mouth_y_, mouth_width_, 0.07) +
           chin_ * evaluate_bump(x, y - 0.8, 0.18, 0.1);
  }

  double compute_albedo(double x, double y) const {
    const double abs_x = std::abs(x);
    double value = skin_ * (1 - beard_ * linear_step(y - nose_y_ - 0.09 + 0.35 * x * x, 0.12));

    const double eye_offset = (abs_x - eye_x_) / eye_width_;
    const double brow_y =
        eye_y_ - brow_gap_ - 0.045 * expression_.brow_lift + arch_ * eye_offset * eye_offset;
    value = interpolate(value, hair_,
                        linear_step(brow_width_ - std::abs(y - brow_y), 0.04) *
                            linear_step(1.4 - std::abs(eye_offset), 0.5));
    const double lid =
        0.05 * expression_.eyes_open * (1 - eye_offset * eye_offset) - std::abs(y - eye_y_);
    const double iris = linear_step(0.055 - std::hypot(abs_x - eye_x_, y - eye_y_), 0.03);
    value = interpolate(value, 0.3 * skin_, 0.7 * linear_step(lid + 0.015, 0.03));
    value = interpolate(value, interpolate(0.85, iris_, iris), linear_step(lid - 0.008, 0.03));
    value *= 1 - 0.55 * evaluate_bump(abs_x - 0.7 * nose_width_, y - nose_y_ - 0.025, 0.035, 0.02);

    const double mouth_offset =
        x / (mouth_width_ * (1 + 0.15 * expression_.smile - 0.2 * expression_.mouth_open));
    const double lip_line_distance =
        std::abs(y - mouth_y_ + 0.07 * expression_.smile * (mouth_offset * mouth_offset - 0.4));
    const double taper = 1 - mouth_offset * mouth_offset;
    const double gap = 0.012 + 0.055 * expression_.mouth_open;
    value = interpolate(value, 0.68 * skin_,
                        linear_step((gap + lips_) * taper - lip_line_distance, 0.03));
    value = interpolate(value, 0.1, linear_step(gap * taper - lip_line_distance, 0.03));

    const double hairline = hairline_ + fringe_ * x * x + parting_ * x;
    return interpolate(value, hair_ * (1 + 0.2 * std::sin(45 * x + 14 * y)),
                       linear_step(hairline - y, 0.08));
  }

 private:
  Random random_;
  Expression expression_;
  double width_ = random_.uniform(0.76, 0.86);
  double height_ = random_.uniform(0.98, 1.06);
  double jaw_ = random_.uniform(0.02, 0.28);
  double eye_x_ = random_.uniform(0.28, 0.36);
  double eye_y_ = random_.uniform(-0.16, -0.09);
  double eye_width_ = random_.uniform(0.13, 0.17);
  double socket_ = random_.uniform(0.05, 0.11);
  double brow_gap_ = random_.uniform(0.13, 0.19);
  double brow_width_ = random_.uniform(0.012, 0.036);
  double arch_ = random_.uniform(0, 0.035);
  double nose_y_ = random_.uniform(0.21, 0.31);
  double nose_width_ = random_.uniform(0.08, 0.125);
  double nose_depth_ = random_.uniform(0.14, 0.24);
  double cheek_ = random_.uniform(0.01, 0.07);
  double chin_ = random_.uniform(0.03, 0.09);
  double mouth_y_ = random_.uniform(0.5, 0.58);
  double mouth_width_ = random_.uniform(0.2, 0.29);
  double lips_ = random_.uniform(0.025, 0.06);
  double skin_ = random_.uniform(0.5, 0.85);
  double iris_ = random_.uniform(0.03, 0.25);
  double hair_ = random_.uniform(0.1, 0.32);
  double beard_ = std::max(random_.uniform(-1.2, 0.45), 0.0);
  double hairline_ = random_.uniform(-0.74, -0.58);
  double fringe_ = random_.uniform(0.35, 0.8);
  double parting_ = random_.uniform(-0.1, 0.1);
};

/// Returns the fraction of the light from the direction `light` that reaches pixel (`x`, `y`) of
/// the depth map `depths` (width × height): 0 in a cast shadow, with a soft edge.
double compute_visibility(const arma::mat& depths, Index x, Index y, const arma::vec3& light) {
  const auto width = static_cast<double>(depths.n_rows);
  const auto height = static_cast<double>(depths.n_cols);
  double clearance = 1;
  for (int i = 1; i <= 8; ++i) {
    const double distance = 0.05 * i;
    const double u = static_cast<double>(x) + 0.5 + distance * light[0] * width / 2;
    const double v = static_cast<double>(y) + 0.5 + distance * light[1] * height / 2;
    if (u < 0 || v < 0 || u >= width || v >= height) break;
    clearance = std::min(clearance, depths.at(x, y) + distance * light[2] -
                                        depths.at(static_cast<Index>(u), static_cast<Index>(v)));
  }
  return linear_step(clearance + 0.02, 0.04);
}

Image render_face(const FaceModel& face, const NamedAngle& lighting, const NamedAngle& pose,
                  Index width, Index height, Random random) {
  constexpr double kRadiansPerDegree = 0.017453292519943295;
  const double yaw = (pose.degrees + random.uniform(-2, 2)) * kRadiansPerDegree;
  const double roll = random.uniform(-2.5, 2.5) * kRadiansPerDegree;
  const double shift_x = random.uniform(-0.025, 0.025);
  const double shift_y = random.uniform(-0.025, 0.025);
  const double azimuth = (lighting.degrees + random.uniform(-22, 22)) * kRadiansPerDegree;
  const arma::vec3 light = arma::normalise(
      arma::vec3{std::sin(azimuth), random.uniform(-0.55, 0.15), std::cos(azimuth)});
  const double brightness = 255 * random.uniform(0.85, 1.15);

  arma::mat depths(width, height);
  arma::mat albedos(width, height);
  arma::mat coverage(width, height);
  const arma::vec xs = arma::linspace(-1, 1, width);
  const arma::vec ys = arma::linspace(-1.1, 1.1, height);
  for (Index j = 0; j < height; ++j) {
    for (Index i = 0; i < width; ++i) {
      const double y = ys[j] - roll * xs[i] + shift_y;
      double x = xs[i] + roll * ys[j] + shift_x;
      // A small yaw displaces each point in proportion to its depth.
      x -= yaw * face.compute_depth(x, y);
      depths(i, j) = face.compute_depth(x, y) - yaw * x;
      albedos(i, j) = face.compute_albedo(x, y);
      coverage(i, j) = linear_step(face.evaluate_outline(x, y) - 0.06, 0.12);
    }
  }
  Image image{arma::fmat(width, height)};
  for (Index j = 0; j < height; ++j) {
    for (Index i = 0; i < width; ++i) {
      const auto get_previous_index = [](Index index) { return index > 0 ? index - 1 : index; };
      const Index right = std::min(i + 1, width - 1);
      const Index below = std::min(j + 1, height - 1);
      const double dx =
          (depths(right, j) - depths(get_previous_index(i), j)) * static_cast<double>(width) / 4;
      const double dy =
          (depths(i, below) - depths(i, get_previous_index(j))) * static_cast<double>(height) / 4.4;
      const double incidence_cosine =
          (light[2] - dx * light[0] - dy * light[1]) / std::sqrt(1 + dx * dx + dy * dy);
      const double shading =
          0.22 + 0.85 * std::max(incidence_cosine, 0.0) * compute_visibility(depths, i, j, light);
      image.pixels(i, j) = static_cast<float>(
          brightness * interpolate(0.3, albedos(i, j) * shading, coverage(i, j)) +
          random.uniform(-4, 4));
    }
  }
  return image;
}

Collection read(const Settings& settings) {
  constexpr Index kMaxImageCount = 200'000;
  const Index images_per_person = settings[kImages];
  if (images_per_person * settings[kPeople] > kMaxImageCount)
    refuse("'people' times 'images' exceeds the limit of {} images.", kMaxImageCount);
  Collection collection{.samples = {}, .is_synthetic = true};
  for (Index person = 0; person < settings[kPeople]; ++person) {
    for (Index shot = 0; shot < images_per_person; ++shot) {
      const std::string name = fmt::format("synthetic{}", person + 1);
      collection.samples.push_back(
          {fmt::format("{}/{}", name, shot + 1),
           {{"class", name},
            {"person", name},
            {"shot", std::to_string(shot + 1)},
            {"light", kLights.at(shot % kLights.size()).name},
            {"expression", kExpressions.at(shot % kExpressions.size()).name},
            {"pose", kPoses.at(shot % kPoses.size()).name}}});
    }
  }
  collection.image = [images_per_person, size = parse_size(settings[kSize]),
                      dataset_random = Random(settings[kSeed]).branch("synthetic")](Index i) {
    const Random person_random = dataset_random.branch(i / images_per_person);
    const Index shot = i % images_per_person;
    return render_face(FaceModel(person_random, kExpressions.at(shot % kExpressions.size())),
                       kLights.at(shot % kLights.size()), kPoses.at(shot % kPoses.size()), size[0],
                       size[1], person_random.branch(shot));
  };
  return collection;
}

}  // namespace

FACELAB_PLUGIN() {
  return {
      .name = "synthetic",
      .summary = "Rendered faces of people who do not exist, for demonstrations and tests",
      .manual =
          "Each face has a 3-D shape and an albedo, and is rendered with Lambertian shading, one "
          "directional light and cast shadows. The attributes are `person`, `shot`, `light` "
          "(front, left, right), `expression` (neutral, smile, surprise, frown) and `pose` "
          "(straight, left, right). Results on these faces do not predict results on real faces.",
      .parameters = {kPeople, kImages, kSize, kSeed},
      .role = Reader{read},
      .title = "synthetic faces"};
}
