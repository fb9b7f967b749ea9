% facelab method: my-plugin
function plugin = my_plugin()
  plugin.summary = 'The principal axes of the class means';
  plugin.parameters.dimensions = [];
  plugin.nested = 'dimensions';  % A smaller basis is a prefix of a larger one, so a sweep needs one fit.
  plugin.invariant = true;       % Rotating all samples changes no prediction, which saves most of the work.
  plugin.fit = @fit;
end

% X is n_samples x n_features, and y contains the 1-based class indices.
% Returns the basis W, which is n_features x n_components.
% Put your own algorithm here.
function W = fit(X, y, options)
  one_hot = double(y == 1:max(y));
  means = one_hot' * X ./ sum(one_hot)' - mean(X);
  [W, singular_values] = svd(means', 'econ');
  W = W(:, diag(singular_values) > 1e-8 * max(abs(X(:))));
  if isempty(W)
    error('facelab:declined', 'all the classes have the same mean');
  end
  W = W(:, 1:min([options.dimensions, size(W, 2)]));
end
