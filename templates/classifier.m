% facelab classifier: my-plugin
function plugin = my_plugin()
  plugin.summary = 'The class with the nearest median';
  plugin.fit = @fit;
end

% X is n_samples x n_features, and y contains the 1-based class indices.
% Put your own decision rule here.
function scorer = fit(X, y, options)
  medians = zeros(max(y), size(X, 2));
  for label = 1:max(y)
    medians(label, :) = median(X(y == label, :), 1);
  end
  scorer = @(probes) compute_scores(probes, medians);
end

% Returns n_probes x n_classes scores. The class with the highest score is predicted.
function scores = compute_scores(probes, medians)
  scores = zeros(size(probes, 1), size(medians, 1));
  for label = 1:size(medians, 1)
    scores(:, label) = -sqrt(sum((probes - medians(label, :)) .^ 2, 2));
  end
end
