#include "report/render/drawing.h"

#include <fmt/format.h>

#include "common/support/console.h"
#include "common/support/process.h"
#include "common/support/stop_requests.h"
#include "facelab/files.h"
#include "facelab/parallel.h"
#include "facelab/text.h"
#include "report/render/gnuplot.h"
#include "report/render/latex.h"
#include "report/render/pictures.h"

namespace facelab {

std::vector<std::string> render_figures(const std::vector<Figure>& figures,
                                        const ReportOptions& options,
                                        const std::string& label_prefix,
                                        ReportDirectory& directory) {
  std::vector<std::string> svgs(figures.size());
  const std::filesystem::path figure_directory = directory.staging_path() / "figures";
  for (const Figure& figure : figures) {
    directory.write("figures/" + figure.name + ".csv", format_figure_data(figure));
    directory.write("figures/" + figure.name + ".gp", format_figure_script(figure, options));
    directory.write("figures/" + figure.name + ".tex", to_latex(figure, label_prefix));
    if (const Plot& plot = figure.panels[0]; plot.kind == Plot::Kind::kPictures) {
      directory.write("figures/" + figure.name + "-pixels.png",
                      encode_png(tile_pictures(plot.pictures, plot.x.categories.size())));
    }
  }
  if (figures.empty()) return svgs;
  if (!is_installed("gnuplot")) {
    warn(
        fmt::format("gnuplot is not installed, so no figures are drawn. Install it (sudo apt-get "
                    "install gnuplot-nox), and then run: facelab report {}",
                    shell_quote(directory.staging_path().parent_path().string())));
    return svgs;
  }
  std::vector<ProgramResult> gnuplot_results(figures.size());
  parallel_for(figures.size(), [&](std::size_t i) {
    throw_if_stop_requested();
    gnuplot_results[i] =
        run_program({"gnuplot", "--default-settings", figures[i].name + ".gp"}, figure_directory);
  });
  throw_if_stop_requested();
  for (std::size_t i = 0; i < figures.size(); ++i) {
    const std::string& name = figures[i].name;
    if (gnuplot_results[i].status != 0) {
      warn(fmt::format("gnuplot could not draw figures/{}.gp: {}", name,
                       trim(gnuplot_results[i].errors)));
      for (const char* suffix : {".svg", ".pdf", ".png"})
        std::filesystem::remove(figure_directory / (name + suffix));
      continue;
    }
    svgs[i] = read_file(figure_directory / (name + ".svg"));
  }
  return svgs;
}

}  // namespace facelab
