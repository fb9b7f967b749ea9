function facelab_serve()
% Handles the host's requests for MATLAB and Octave plugins.
% framework/src/experiment/script/interpreter.h describes the protocol.
  if exist('OCTAVE_VERSION', 'builtin')
    crash_dumps_octave_core(false);
  end
  requests = fopen('/dev/fd/3', 'r');
  replies = fopen('/dev/fd/4', 'w');
  plugins = containers.Map();
  models = containers.Map('KeyType', 'double', 'ValueType', 'any');
  byte_count = fread(requests, 1, 'uint32');
  while ~isempty(byte_count)
    request = jsondecode(native2unicode(fread(requests, [1, byte_count], '*uint8'), 'UTF-8'));
    try
      reply = handle_request(request, plugins, models);
    catch exception
      reply = format_error(exception, request.script);
    end
    bytes = unicode2native(jsonencode(reply), 'UTF-8');
    fwrite(replies, numel(bytes), 'uint32');
    fwrite(replies, bytes, 'uint8');
    if exist('OCTAVE_VERSION', 'builtin')
      fflush(replies);
      fflush(stdout);
    end
    byte_count = fread(requests, 1, 'uint32');
  end
end

function reply = handle_request(request, plugins, models)
% PLUGINS maps script paths to plugin structs, and MODELS maps ids to fitted models. Both are updated in place.
  for id = reshape(request.forget, 1, [])
    if isKey(models, id)
      remove(models, id);
    end
  end
  reply = struct();
  if any(strcmp(request.task, {'describe', 'load'}))
    plugins(request.script) = load_plugin(request.script);
    if strcmp(request.task, 'describe')
      reply = facelab_describe(plugins(request.script), request);
    end
    return
  end

  plugin = plugins(request.script);
  outputs_scores = strcmp(request.kind, 'classifier') || has_trait(plugin, 'scores');
  arrays = read_arrays(request.arrays);
  order = get_pixel_order(request, size(arrays{1}, 1));
  samples = arrays{1}(order, :);
  if has_trait(plugin, 'needs_images')
    samples = reshape(samples, [get_image_shape(request), size(samples, 2)]);
  else
    samples = samples';
  end
  rng(request.seed);

  if strcmp(request.task, 'apply')
    model = models(request.model);
    result = model.apply(samples);
    validate_result(result, size(arrays{1}, 2), model.column_count, model.output_name);
    reply = write_array(result');
    return
  end
  labels = arrays{2}' + 1;
  result = plugin.fit(samples, labels, build_options(plugin, request));
  if isa(result, 'function_handle') && outputs_scores
    models(request.model) = struct('apply', result, 'column_count', max(labels), 'output_name', 'scores');
  elseif isa(result, 'function_handle')
    models(request.model) = struct('apply', result, 'column_count', [], 'output_name', 'features');
  elseif outputs_scores
    error('facelab:invalidPlugin', 'fit must return a function of the probes');
  else
    validate_result(result, numel(order), [], 'a basis');
    result(order, :) = result;
    reply = write_array(result);
  end
end

function plugin = load_plugin(script)
  [directory, name] = fileparts(script);
  if ~isvarname(name)
    valid_name = regexprep(name, '[^A-Za-z0-9_]', '_');
    if ~isvarname(valid_name)
      valid_name = ['plugin_', valid_name];
    end
    error('facelab:invalidPlugin', '''%s'' is not a valid function name. Rename the file %s.m', name, valid_name);
  end
  addpath(directory);
  % The working directory precedes the whole path, so it shadows the plugin's functions until it is changed.
  working_directory = pwd();
  if ~isempty(intersect(list_functions(working_directory), list_functions(directory)))
    cd(directory);
    addpath(working_directory, '-end');
  end
  rng(0);
  plugin = evalin('base', [name, '()']);  % In this scope, this file's local functions would take precedence.
end

function names = list_functions(directory)
  found = what(directory);
  names = regexprep([found(1).m(:); found(1).mex(:); found(1).p(:)], '\.\w+$', '');
end

function result = has_trait(plugin, trait)
  result = isfield(plugin, trait) && plugin.(trait);
end

function order = get_pixel_order(request, feature_count)
% Returns the permutation from the host's row-major pixel order to MATLAB's column-major order, or
% 1:FEATURE_COUNT if the features are not pixels.
  order = 1:feature_count;
  if request.is_image && feature_count == prod(get_image_shape(request))
    order = reshape(permute(reshape(order, request.width, request.height, []), [2, 1, 3]), 1, []);
  end
end

function shape = get_image_shape(request)
% Returns [height, width], or [height, width, 3] for color images.
  shape = [request.height, request.width];
  if request.channels > 1
    shape(3) = request.channels;
  end
end

function options = build_options(plugin, request)
% Returns the third argument of plugin.fit: the data format and the parameter values. An unset parameter is [].
  options = struct('shape', [], 'white', request.white, 'n_features', prod(get_image_shape(request)));
  options.class_names = request.class_names;
  if request.is_image
    options.shape = get_image_shape(request);
  end
  if isfield(plugin, 'parameters')
    for name = fieldnames(plugin.parameters)'
      options.(name{1}) = [];
      if isfield(request.settings, name{1})
        options.(name{1}) = request.settings.(name{1});
      end
      if isnumeric(plugin.parameters.(name{1})) && any(strcmp(options.(name{1}), {'inf', '-inf'}))
        options.(name{1}) = str2double(options.(name{1}));  % JSON has no infinity.
      end
    end
  end
  if isfield(plugin, 'nested') && ischar(options.(plugin.nested))
    options.(plugin.nested) = [];
  end
end

function validate_result(result, row_count, column_count, description)
% Raises an error unless RESULT is a finite, real ROW_COUNT x COLUMN_COUNT matrix. An empty COLUMN_COUNT
% allows any nonzero count. DESCRIPTION names the result in the message.
  if ~(isnumeric(result) || islogical(result)) || ~isreal(result) || ~all(isfinite(result(:)))
    error('facelab:invalidPlugin', 'returned %s with NaN, infinite or non-real values', description);
  end
  if ~ismatrix(result) || isempty(result) || size(result, 1) ~= row_count || any(size(result, 2) ~= column_count)
    expected = {'any', num2str(column_count)};
    error('facelab:invalidPlugin', 'returned %s of the wrong shape: %s; expected [%d %s]', ...
          description, mat2str(size(result)), row_count, expected{1 + numel(column_count)});
  end
end

function arrays = read_arrays(shapes)
% Reads one double matrix for each row [row_count, column_count] of SHAPES, and returns them in a cell array.
  file = fopen('/dev/fd/5', 'r');
  arrays = cell(1, size(shapes, 1));
  for i = 1:numel(arrays)
    arrays{i} = fread(file, shapes(i, :), 'double');
  end
  fclose(file);
end

function reply = write_array(values)
  file = fopen('/dev/fd/5', 'r+');
  fwrite(file, full(double(values)), 'double');
  fclose(file);
  reply = struct('values', size(values));
end

function reply = format_error(exception, script)
% Returns the reply for EXCEPTION. A failure's message is prefixed with the innermost line of SCRIPT, and
% with any deeper line in another file of its directory.
  message = regexprep(strtrim(exception.message), '\s+', ' ');
  if strcmp(exception.identifier, 'facelab:declined')
    reply = struct('declined', message);
    return
  end
  location = script;
  frames = exception.stack(strncmp({exception.stack.file}, script, numel(fileparts(script)) + 1));
  script_frame = find(strcmp({frames.file}, script), 1);
  if ~isempty(script_frame)
    location = sprintf('%s:%d', script, frames(script_frame).line);
  end
  if ~isempty(frames) && ~isequal(script_frame, 1)
    location = sprintf('%s, then %s:%d', location, frames(1).file, frames(1).line);
  end
  reply = struct('failed', [location, ': ', message]);
end
