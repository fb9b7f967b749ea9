function reply = facelab_describe(plugin, request)
% Returns the reply to a describe request: the declarations of the struct PLUGIN, and the files and
% product versions that it depends on. REQUEST has the fields kind and script.
  if ~any(strcmp(request.kind, {'method', 'classifier'}))
    error('facelab:invalidPlugin', 'a MATLAB plugin must be a method or a classifier');
  end
  if ~isstruct(plugin) || ~isfield(plugin, 'fit')
    error('facelab:invalidPlugin', 'the file''s function must return a struct with the field fit');
  end
  allowed_fields = {'fit', 'parameters', 'summary', 'manual', 'title', 'nested', 'invariant', 'scores', ...
                    'needs_images', 'accepts_color', 'has_one_scale', 'gives_distances'};
  unknown_fields = setdiff(fieldnames(plugin), allowed_fields);
  if ~isempty(unknown_fields)
    error('facelab:invalidPlugin', '%s is not a field of a plugin. Allowed: %s', unknown_fields{1}, strjoin(allowed_fields, ', '));
  end
  plugin = convert_strings(plugin);
  reply = rmfield(plugin, 'fit');
  for flag = reshape(intersect(fieldnames(plugin), allowed_fields(7:end)), 1, [])
    reply.(flag{1}) = logical(plugin.(flag{1}));
  end
  reply.parameters = {};
  if isfield(plugin, 'parameters')
    for name = fieldnames(plugin.parameters)'
      is_nested = isfield(plugin, 'nested') && strcmp(plugin.nested, name{1});
      reply.parameters{end + 1} = describe_parameter(name{1}, plugin.parameters.(name{1}), is_nested);
    end
  end
  server_directory = fileparts(mfilename('fullpath'));
  reply.files = [find_dependencies(request.script), fullfile(server_directory, {'facelab_serve.m', 'facelab_describe.m'})];
  reply.versions = arrayfun(@(product) [product.Name, ' ', product.Version], ver(), 'UniformOutput', false);
end

function value = convert_strings(value)
% Replaces MATLAB's string scalars with character vectors, and its string arrays with cell arrays, at any depth.
  if isstring(value) && isscalar(value)
    value = char(value);
  elseif isstring(value)
    value = cellstr(value);
  elseif iscell(value)
    value = cellfun(@convert_strings, value, 'UniformOutput', false);
  elseif isstruct(value) && isscalar(value)
    value = structfun(@convert_strings, value, 'UniformOutput', false);
  end
end

function fields = describe_parameter(name, declaration, is_nested)
% Returns the host's fields for the parameter NAME. DECLARATION is a default value, a cell array of
% choices, or a struct of fields. IS_NESTED is true for the parameter that plugin.nested names.
  fields = declaration;
  if iscell(declaration)
    fields = struct('type', 'choice', 'default', declaration{1}, 'among', strjoin(declaration, ' '));
  elseif ~isstruct(declaration)
    fields = struct('default', declaration);
  end
  is_text = isfield(fields, 'default') && ischar(fields.default);
  if isfield(fields, 'default') && isempty(fields.default)
    fields = rmfield(fields, 'default');
  end
  if is_nested
    fields.type = 'integer';
    fields.at_least = 1;
    fields.among = 'all';
    fields.derived = 'all';
  elseif ~isfield(fields, 'type')
    fields.type = 'real';
    if isfield(fields, 'default') && islogical(fields.default)
      fields.type = 'flag';
    elseif is_text
      fields.type = 'text';
    elseif isnumeric(declaration)
      fields.among = 'inf -inf';
      if isinf(declaration)
        fields.default = lower(num2str(declaration));
      end
    end
  end
  fields.name = name;
end

function files = find_dependencies(script)
% Returns the path SCRIPT and, transitively, every user file that an identifier in it names, as a cell array.
  files = {script};
  visited = {};
  system_directories = strcat(matlabroot(), {'/toolbox/', '/share/octave/', '/lib/'});
  file_index = 1;
  while file_index <= numel(files)
    [directory, ~, suffix] = fileparts(files{file_index});
    identifiers = {};
    if strcmp(suffix, '.m')
      text = fileread(files{file_index});
      text(text > 127) = ' ';
      identifiers = unique(regexp(text, '[A-Za-z]\w*(\.[A-Za-z]\w*)*', 'match'));
    end
    candidates = [fullfile(directory, 'private', strcat(identifiers, '.m')), fullfile(directory, strcat(identifiers, '.m')), ...
              cellfun(@find_function_file, setdiff(identifiers, visited), 'UniformOutput', false)];
    visited = union(visited, identifiers);
    for candidate = candidates
      is_user_file = ~any(startsWith(candidate{1}, system_directories));
      if is_user_file && isfile(candidate{1}) && ~any(strcmp(candidate{1}, files))
        files{end + 1} = candidate{1};
      end
    end
    file_index = file_index + 1;
  end
end

function file = find_function_file(identifier)
% Returns the path of the file that defines the function IDENTIFIER, or '' if there is none.
  file = which(identifier);
  if ~ischar(file) || isempty(regexp(file, '\.(m|p|oct|mex\w*)$', 'once'))
    file = '';
  end
end
